#pragma once

class QWidget;

// Panels that nothing needs to know by type: they talk to the model alone.

namespace warpsight::gui {

class Model;

QWidget* make_metric_browser(Model& model);
QWidget* make_findings_panel(Model& model);
QWidget* make_statistics_panel(Model& model);
QWidget* make_source_panel(Model& model);
QWidget* make_kernels_panel(Model& model);
QWidget* make_buffers_panel(Model& model);
QWidget* make_memory_panel(Model& model);
QWidget* make_pipeline_panel(Model& model);
QWidget* make_roofline_panel(Model& model);
QWidget* make_snapshot_panel(Model& model);
QWidget* make_compare_panel(Model& model);
QWidget* make_config_panel(Model& model);

}  // namespace warpsight::gui
