#pragma once

#include "gui/model/proofs.h"

class QBoxLayout;
class QWidget;

// What the findings panel shows of measurements.

namespace warpsight::gui {

/// The measurement that is under way, with a bar and a button to cancel it. It hides while there is none.
QWidget* make_proof_progress(Proofs& proofs);

/// The measured gain or the reason why there is none. With `proofs`, it has a link to the two timelines.
void add_proof(QBoxLayout* column, const Proof& proof, Proofs* proofs);

/// For an answer that belongs to no finding's card.
QWidget* make_proof_card(const Proof& proof, Proofs* proofs);

}  // namespace warpsight::gui
