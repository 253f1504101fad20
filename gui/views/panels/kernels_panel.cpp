#include <QBoxLayout>
#include <QComboBox>
#include <QLabel>
#include <QPushButton>

#include "gui/model/panels/groups_model.h"
#include "gui/model/panels/kernels_model.h"
#include "gui/views/panels/panel.h"
#include "gui/views/panels/panels.h"
#include "gui/views/style.h"
#include "gui/views/table.h"

namespace warpsight::gui {
namespace {

/// So many launches are read more easily one by one than in groups.
constexpr std::size_t most_ungrouped = 16;
constexpr int each_launch = -1;

struct KernelListing {
  std::vector<LaunchGroup> groups;
  std::vector<log::KernelRow> launches;
  std::map<std::uint32_t, double> outliers;
};

/// The groups; or else the launches, of all or of the group that is `opened`. A group's outliers come first.
KernelListing list_kernels(log::Reader& reader, const Contents& contents, log::Range range, int choice,
                           const QString& opened) {
  std::vector<log::KernelRow> rows = log::kernel_table(reader, range);
  KernelListing listing;
  if (choice != each_launch) listing.groups = group_launches(contents, rows, Grouping(choice));
  if (choice != each_launch && opened.isEmpty()) return listing;
  for (const LaunchGroup& group : group_launches(contents, rows, Grouping::Kernel)) {
    for (const LaunchGroup::Member& member : group.members) {
      if (member.outlier) listing.outliers[rows[member.first_row].kernel] = member.cycles / member.usual;
    }
  }
  if (choice == each_launch) {
    listing.launches = std::move(rows);
  } else if (const auto group = std::ranges::find(listing.groups, opened, &LaunchGroup::name);
             group != listing.groups.end()) {
    for (const std::size_t row : group->rows) listing.launches.push_back(std::move(rows[row]));
    std::stable_partition(listing.launches.begin(), listing.launches.end(),
                          [&](const log::KernelRow& row) { return listing.outliers.contains(row.kernel); });
  }
  return listing;
}

class KernelsPanel : public Panel {
 public:
  explicit KernelsPanel(Model& model) : Panel(model, "kernels") {
    QBoxLayout* column = column_in(this);
    QBoxLayout* bar = row_in(column);
    bar->setContentsMargins(10, 3, 10, 1);
    auto* figure = new QPushButton{"Export as a figure…"};
    for (QWidget* widget : std::initializer_list<QWidget*>{grouping_, back_}) bar->addWidget(widget);
    bar->addWidget(hint_, 1);
    bar->addWidget(figure);
    column->addWidget(launch_table_);
    column->addWidget(group_table_);
    grouping_->setObjectName("grouping");
    grouping_->setSizeAdjustPolicy(QComboBox::AdjustToContents);
    grouping_->addItem("Each launch", each_launch);
    grouping_->addItem("By kernel", int(Grouping::Kernel));
    group_table_->setObjectName("groups");
    launch_table_->setObjectName("launches");
    back_->setObjectName("all groups");
    figure->setObjectName("launches figure");
    for (QPushButton* button : {back_, figure}) button->setProperty("role", "link");
    hint_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    for (QWidget* widget : std::initializer_list<QWidget*>{group_table_, back_}) widget->hide();

    connect(grouping_, &QComboBox::activated, this, [this] {
      chosen_by_user_ = true;
      open({});
    });
    connect(back_, &QPushButton::clicked, this, [this] { open({}); });
    connect(figure, &QPushButton::clicked, this, [this] {
      model_.want_figure({}, ChartSpec{ChartSpec::Kind::Launches, grouping_names[std::size_t(std::max(choice(), 0))]});
    });
    group_table_->on_chosen = [this](std::size_t row) { point_at(groups_->groups()[row].most_notable().range); };
    group_table_->on_activated = [this](std::size_t row) { open(groups_->groups()[row].name); };
    launch_table_->on_chosen = [this](std::size_t row) { point_at(launches_->launch_of(row).range); };
    launch_table_->on_activated = [this](std::size_t row) {
      const log::LaunchRecord* kernel = model_.contents().catalog.kernel(launches_->launch_of(row).kernel);
      if (kernel == nullptr) return;
      model_.viewport().select(log::Range{kernel->start_cycle, kernel->end.end_cycle});
      model_.viewport().show_around({kernel->start_cycle, kernel->end.end_cycle});
    };
  }

 private:
  int choice() const { return grouping_->currentData().toInt(); }

  void point_at(log::Range range) {
    model_.viewport().set_cursor(double(range.from + range.to) / 2);
    model_.viewport().reveal_cursor();
  }

  void open(const QString& group) {
    opened_ = group;
    invalidate();
  }

  /// A live run may get its ranges, and its many launches, long after the window has opened.
  void offer_groupings() {
    const log::Catalog& catalog = model_.contents().catalog;
    for (const Grouping grouping : {Grouping::Operator, Grouping::Range}) {
      const auto suits = [&](const log::RangeInfo& call) {
        return (call.kind == RangeKind::Operator) == (grouping == Grouping::Operator);
      };
      if (grouping_->findData(int(grouping)) < 0 && std::ranges::any_of(catalog.ranges, suits))
        grouping_->addItem(QString{"By "} + grouping_names[std::size_t(grouping)], int(grouping));
    }
    const bool repeats = catalog.kernels.size() > std::max(most_ungrouped, model_.contents().names.size());
    if (!chosen_by_user_ && repeats) grouping_->setCurrentIndex(grouping_->findData(int(Grouping::Kernel)));
  }

  void refresh() override {
    offer_groupings();
    const std::shared_ptr<const Contents> contents = model_.document().contents();
    model_.document().ask(
        request_,
        [contents, range = model_.viewport().range(), choice = choice(), opened = opened_](log::Reader& reader) {
          return list_kernels(reader, *contents, range, choice, opened);
        },
        [this, contents, choice = choice(), opened = opened_](KernelListing listing, const QString& error) {
          const bool grouped = choice != each_launch && opened.isEmpty();
          const Clock clock = model_.viewport().clock();
          if (grouped) groups_->set_groups(std::move(listing.groups), Grouping(choice), clock);
          if (!grouped) launches_->set_rows(contents, std::move(listing.launches), clock, std::move(listing.outliers));
          for (Table* table : {launch_table_, group_table_}) {
            table->set_notice(error.isEmpty() ? "No kernel ran in this range." : error);
            table->setVisible(grouped == (table == group_table_));
          }
          back_->setVisible(!opened.isEmpty());
          hint_->setText(grouped            ? "Double-click a row to list its launches"
                         : opened.isEmpty() ? "Double-click a launch to zoom in on it"
                                            : "The launches of " + opened);
        });
  }

  QComboBox* grouping_ = new QComboBox;
  QPushButton* back_ = new QPushButton{"‹ All groups"};
  QLabel* hint_ = plain_label({}, "faint");
  KernelsModel* launches_ = new KernelsModel;
  GroupsModel* groups_ = new GroupsModel;
  Table* launch_table_ = new Table{launches_, true};
  Table* group_table_ = new Table{groups_, true};
  QString opened_;
  bool chosen_by_user_ = false;
};

}  // namespace

QWidget* make_kernels_panel(Model& model) { return new KernelsPanel{model}; }

}  // namespace warpsight::gui
