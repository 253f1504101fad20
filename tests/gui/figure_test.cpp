#include <QHeaderView>
#include <QLabel>
#include <QLineEdit>
#include <QMessageBox>
#include <QRegularExpression>
#include <QTableWidget>
#include <QXmlStreamReader>

#include "gui/figure/chart_data.h"
#include "support/files.h"
#include "tests/gui/scene.h"

namespace warpsight::gui {
namespace {

class Plot : public ::testing::Test {
 protected:
  log::ShellResult plot(const std::string& arguments, const std::string& file) {
    return log::run_tool("plot " + scene_.path() + ' ' + arguments + " -o " + path(file));
  }
  std::string path(const std::string& file) const { return scene_.folder / file; }
  std::string bytes(const std::string& file) const { return read_file(path(file), 1 << 26); }

  Scene scene_{"=cmd&co"};
};

TEST_F(Plot, APdfHasTheExactSizeEmbeddedFontsWholeTextAndLosslessHeatmaps) {
  ASSERT_EQ(plot("--width 3.33in --height 5.1in", "f.pdf").status, 0);
  EXPECT_TRUE(contains(log::shell("pdfinfo " + path("f.pdf")).output, "239.76 x 367.2 pts"));
  const std::string fonts = log::shell("pdffonts " + path("f.pdf") + " | tail -n +3").output;
  EXPECT_TRUE(contains(fonts, "CID TrueType") && contains(fonts, " yes "));
  EXPECT_FALSE(contains(fonts, "Type 3"));
  const std::string text = log::shell("pdftotext " + path("f.pdf") + " -").output;
  for (const char* label : {"IPC by SM", "DRAM bandwidth (GB/s)", "gather", "Time (cycles"})
    EXPECT_TRUE(contains(text, label));
  EXPECT_FALSE(contains(text, "…"));
  EXPECT_FALSE(contains(bytes("f.pdf"), "DCTDecode"));
  EXPECT_FALSE(contains(bytes("f.pdf"), "CreationDate"));
}

TEST_F(Plot, ARecipeGivesTheSameBytesAgain) {
  for (const std::string ending : {".pdf", ".svg", ".png"}) {
    ASSERT_EQ(
        plot("-m sm.ipc:heatmap --style Greyscale --range 101000:108000 --save-recipe " + path("r.toml"), "a" + ending)
            .status,
        0);
    ASSERT_EQ(log::run_tool("plot " + path("r.toml") + " -o " + path("b" + ending)).status, 0);
    EXPECT_TRUE(bytes("a" + ending) == bytes("b" + ending)) << ending;
  }
}

TEST_F(Plot, TheCsvAddsUpToTheTotalOfItsRange) {
  ASSERT_EQ(plot("-m l2.read_sectors --range 104950:106250", "f.csv").status, 0);
  double total = 0;
  for (const QString& line : text_of(bytes("f.csv")).split('\n').mid(1)) {
    const QStringList fields = line.split(',');
    if (fields.size() > 5) total += (fields[4].toDouble() - fields[3].toDouble()) * fields[5].toDouble();
  }
  EXPECT_NEAR(total, 80 + 2 * 640, 1e-3);  // The last sample of one kernel, and two whole ones of the next.
  EXPECT_TRUE(contains(log::run_tool("stats --json --range 104950:106250 " + scene_.path()).output, " 1360"));
}

TEST_F(Plot, NamesStayTextInSvgAndCsv) {
  ASSERT_EQ(plot("-m cycles:bars --title '<script>'", "f.svg").status, 0);
  QXmlStreamReader svg{QByteArray::fromStdString(bytes("f.svg"))};
  QStringList texts;
  while (!svg.atEnd()) texts << (svg.readNext() == QXmlStreamReader::Characters ? svg.text().toString() : "");
  EXPECT_FALSE(svg.hasError());
  EXPECT_TRUE(texts.contains("=cmd&co") && texts.contains("<script>"));
  EXPECT_TRUE(contains(bytes("f.svg"), "width=\"84.582mm\""));
  ASSERT_EQ(plot("-m cycles:bars", "f.csv").status, 0);
  EXPECT_EQ(bytes("f.csv"), "group,Cycles\n'=cmd&co,5000\ngather,5000\n");
}

TEST_F(Plot, BarsOfSeveralLogsAreNormalizedWithAGeometricMean) {
  const Scene faster{"=cmd&co", 40};
  ASSERT_EQ(plot(faster.path() + " -m sm.ipc:bars --normalize --label old --label new", "f.csv").status, 0);
  EXPECT_EQ(bytes("f.csv"), "group,old,new\n'=cmd&co,1,1\ngather,1,4\ngeomean,1,2\n");
}

TEST_F(Plot, BarsCompareTheKernelsThatTheUserPaired) {
  const Scene renamed{"tiled"};
  const std::string arguments = renamed.path() + " -m sm.ipc:bars --normalize --label old --label new";
  ASSERT_EQ(plot(arguments, "f.csv").status, 0);
  EXPECT_EQ(bytes("f.csv"), "group,old,new\ngather,1,1\n");
  ASSERT_EQ(plot(arguments + " --pair gather=tiled", "f.csv").status, 0);
  EXPECT_EQ(bytes("f.csv"), "group,old,new\ngather,1,8\n");
}

TEST_F(Plot, ARooflineHasTheRoofsOfEachGpu) {
  log::RunInfo run = log::small_run();
  run.chip.dram_peak_bytes_per_second *= 2;
  log::LogRig wider{"", run};
  wider.launch("k");
  wider.count("sm.flops", 1000);
  wider.end_sample(100);
  wider.end_kernel();
  wider.finish();
  ASSERT_EQ(plot(wider.path() + ' ' + scene_.path() + " -m roofline --label a --label b --label c", "f.svg").status, 0);
  EXPECT_TRUE(contains(bytes("f.svg"), "roofs of b"));
  EXPECT_FALSE(contains(bytes("f.svg"), "roofs of c"));
}

TEST_F(Plot, ASweepsFolderIsGroupedByBenchmarkAndNormalizedToItsBaseline) {
  const Scene faster{"stream", 90};  // 68,000 instructions, against 36,000.
  std::filesystem::copy_file(faster.path(), path("fast.h5"));
  scene_.folder.write("points.json", R"([{"benchmark": "a", "label": "wide", "log": "fast.h5", "baseline": false},
    {"benchmark": "a", "label": "stock", "log": "run.h5", "baseline": true},
    {"benchmark": "b", "label": "stock", "log": "run.h5", "baseline": true}])");
  ASSERT_EQ(log::run_tool("plot " + path("") + " -m sm.warp_instructions:bars -o " + path("f.csv")).status, 0);
  EXPECT_EQ(bytes("f.csv"), "group,stock,wide\na,1,1.888889\nb,1,\ngeomean,1,1.888889\n# The geomean leaves out: b.\n");
}

TEST_F(Plot, ChartsTakeTheirNumbersFromLaunchesSettingsAndCategories) {
  ASSERT_EQ(plot("-m sm.ipc --against l1.load_sectors", "f.csv").status, 0);
  EXPECT_TRUE(contains(bytes("f.csv"), "\ngather,25600,0.2\n"));
  ASSERT_EQ(plot("-m cycles --against l2.size", "f.csv").status, 0);
  EXPECT_EQ(bytes("f.csv"), "name,l2.size,Cycles\nk.cu,1 MiB,10000\n");
  ASSERT_EQ(plot("-m sm.warp_states:histogram --range 0:105000", "f.csv").status, 0);
  EXPECT_TRUE(contains(bytes("f.csv"), "\nselected,50\nlong_scoreboard,50\n"));
}

TEST_F(Plot, ADifferenceIsOfEachLogFromTheFirst) {
  const Scene faster{"=cmd&co", 40};
  ASSERT_EQ(plot(faster.path() + " -m sm.ipc:difference --align kernel --label old --label new", "f.csv").status, 0);
  EXPECT_TRUE(contains(bytes("f.csv"), "\nnew − old,IPC by SM,SM 3,106000,106100,1.2,"));
  EXPECT_TRUE(contains(plot("-m sm.ipc:difference", "f.csv").output, "two logs"));
}

TEST_F(Plot, ARunThatWasCutShortHasNoBarOfTimeAndSaysSo) {
  log::LogRig limited;
  limited.launch("gather");
  limited.count("sm.warp_instructions", 400);
  limited.end_sample(100);
  limited.writer().finish(100, log::Status::Limited);
  const std::string logs = limited.path() + " --label whole --label part";
  ASSERT_EQ(plot(logs + " -m cycles:bars --absolute", "f.csv").status, 0);
  EXPECT_TRUE(contains(bytes("f.csv"), "\ngather,5000,\n"));
  ASSERT_EQ(plot(logs + " -m sm.ipc:bars", "f.svg").status, 0);
  EXPECT_TRUE(contains(bytes("f.svg"), "* cut short: part / gather"));
}

TEST_F(Plot, GreyscaleBarsAreHatchedWithVectors) {
  const Scene faster{"=cmd&co", 40};
  const auto strokes = [&](const std::string& style) {
    EXPECT_EQ(plot(faster.path() + " -m sm.ipc:bars --style " + style, "f.svg").status, 0);
    EXPECT_FALSE(contains(bytes("f.svg"), "<image"));
    return text_of(bytes("f.svg")).count(" M");
  };
  EXPECT_GT(strokes("greyscale"), strokes("acm") + 50);
}

TEST_F(Plot, BarsStayInsideAPlotThatStartsAboveZero) {
  const std::string recipe =
      scene_.folder.write("r.toml", "[figure]\nlow = 4000\nhigh = 6000\nheight = 2\n[chart]\nmetric = 'cycles'");
  ASSERT_EQ(log::run_tool("plot " + recipe + ' ' + scene_.path() + " -o " + path("f.svg")).status, 0);
  // From 0, a bar of 5,000 would be two and a half plots tall, and SVG does not clip it.
  int rectangles = 0;
  for (const auto& match :
       QRegularExpression{R"re(<rect [^>]*height="([\d.]+)")re"}.globalMatch(text_of(bytes("f.svg")))) {
    EXPECT_LE(match.captured(1).toDouble(), 2 * figure_dpi);
    ++rectangles;
  }
  EXPECT_GE(rectangles, 3);
}

TEST_F(Plot, LongNamesAndLabelsAreWrappedOrTurnedButNeverCut) {
  const std::string name = "a_kernel_whose_name_is_far_longer_than_any_bar_or_column_can_hold_on_one_line";
  const Scene wordy{name};
  const std::string recipe =
      scene_.folder.write("r.toml",
                          "[figure]\ny_label = 'An upright label that is much longer than the plot beside it is tall'\n"
                          "x_label = 'Mine'\nhigh = 4000\n[chart]\nmetric = 'cycles'");
  for (const std::string& arguments : {recipe + ' ' + wordy.path(), wordy.path() + " -m kernels"}) {
    ASSERT_EQ(log::run_tool("plot " + arguments + " -o " + path("f.pdf")).status, 0);
    const QString text = text_of(log::shell("pdftotext -raw " + path("f.pdf") + " -").output).remove('\n').remove(' ');
    EXPECT_TRUE(contains(text.toStdString(), name));
    if (!arguments.starts_with(recipe)) continue;
    for (const char* words : {"Anupright", "istall", "Mine", "5k"}) EXPECT_TRUE(contains(text.toStdString(), words));
  }
}

TEST_F(Plot, BadInputIsNamedAndLeavesTheOldFile) {
  scene_.folder.write("f.pdf", "old");
  const std::pair<const char*, const char*> cases[] = {
      {"-m sm.icp", "did you mean \"sm.ipc\""}, {"-m sm.ipc:pie", "choose one of: line"},
      {"--style nature", "choose one of: acm"}, {"--range 900000:900001", "ends at cycle 110100"},
      {"--width wide", "such as 3.33in"},       {"--height 1in", "too small"}};
  for (const auto& [arguments, cause] : cases) {
    const log::ShellResult result = plot(arguments, "f.pdf");
    EXPECT_EQ(result.status, 2) << arguments;
    EXPECT_TRUE(contains(result.output, cause));
  }
  EXPECT_EQ(bytes("f.pdf"), "old");
}

TEST_F(Plot, AScreenshotNeedsNoDisplayAndABadLogGivesNone) {
  const log::ShellResult good =
      log::run_tool("view " + scene_.path() + " --size 1366x768 --screenshot " + path("s.png"));
  ASSERT_EQ(good.status, 0) << good.output;
  EXPECT_EQ(good.output, "");
  const QImage picture{text_of(path("s.png"))};
  ASSERT_EQ(picture.size(), QSize(1366, 768));
  const auto* pixels = reinterpret_cast<const QRgb*>(picture.constBits());
  EXPECT_GT(std::count(pixels, pixels + 1366 * 768, state_colour(4).rgb()), 10'000);  // Warps that wait for memory.

  const log::ShellResult bad = log::run_tool("view " + path("s.png") + " --screenshot " + path("t.png"));
  EXPECT_EQ(bad.status, 2);
  EXPECT_TRUE(contains(bad.output, "s.png: "));
  EXPECT_FALSE(std::filesystem::exists(path("t.png")));
}

TEST_F(Window, AnExportedFigureComesWithARecipeThatRebuildsIt) {
  const Scene scene;
  open(scene.path());
  wheel(track("IPC"), at(track("IPC"), 107'000), 3);
  click(find("Export figure…"));
  EXPECT_NEAR(find<QLabel>("preview")->pixmap().width(), 3.33 * 100, 15);
  find<QLineEdit>("figure path")->setText(text_of((home_ / "f.pdf").string()));
  QTest::keyClick(find("figure path"), Qt::Key_Return);
  window_->settle();
  const std::string folder = home_.path();
  ASSERT_EQ(log::run_tool("plot " + folder + "/f.recipe.toml -o " + folder + "/g.pdf").status, 0);
  EXPECT_TRUE(read_file(home_ / "f.pdf", 1 << 26) == read_file(home_ / "g.pdf", 1 << 26));
}

TEST_F(Window, AnExportOfPanelsComesWithARecipeThatRebuildsIt) {
  const Scene scene;
  open(scene.path());
  click(find("Export figure…"));
  click(find("add panel"));
  find<QLineEdit>("chart metric")->setText("l1.load_sectors");
  find<QLineEdit>("panel title")->setText("Loads");
  find<QLineEdit>("figure path")->setText(text_of((home_ / "f.svg").string()));
  QTest::keyClick(find("figure path"), Qt::Key_Return);
  window_->settle();
  const std::string figure = read_file(home_ / "f.svg", 1 << 26), folder = home_.path();
  for (const char* text : {">(a)<", "IPC by SM", ">(b)<", ">Loads<", "L1 load sectors"})
    EXPECT_TRUE(contains(figure, text));
  std::filesystem::remove(home_ / "f.svg");
  ASSERT_EQ(log::run_tool("build " + folder).status, 0);
  EXPECT_TRUE(read_file(home_ / "f.svg", 1 << 26) == figure);
}

TEST_F(Window, ASweepsExportChoosesOrdersAndRenamesItsBenchmarks) {
  const Scene scene;
  std::filesystem::copy_file(scene.path(), home_ / "run.h5");
  std::string points;
  for (const char* name : {"a", "b", "c"})
    points += std::string{R"(, {"label": "stock", "log": "run.h5", "benchmark": ")"} + name + "\"}";
  home_.write("points.json", '[' + points.substr(1) + ']');
  open(home_.path());
  press(Qt::Key_E, Qt::ControlModifier);
  QTableWidget& benchmarks = *find<QTableWidget>("figure benchmarks");
  benchmarks.item(1, 0)->setCheckState(Qt::Unchecked);
  benchmarks.item(2, 1)->setText("last");
  benchmarks.verticalHeader()->moveSection(2, 0);
  find<QLineEdit>("figure path")->setText(text_of((home_ / "f.csv").string()));
  QTest::keyClick(find("figure path"), Qt::Key_Return);
  window_->settle();
  EXPECT_EQ(read_file(home_ / "f.csv", 1 << 20), "group,stock\nlast,10000\na,10000\n");
  EXPECT_EQ(load_recipe(home_ / "f.recipe.toml").selection.benchmarks, (std::vector<std::string>{"c", "a"}));
}

TEST_F(Window, AnExportAsksBeforeItReplacesAnotherFiguresRecipe) {
  const Scene scene;
  open(scene.path());
  const std::string mine = "version = 1\n[figure]\nlogs = [\"a.h5\"]\n[[track]]\nkind = \"kernels\"\n";
  const std::string recipe = home_.write("f.recipe.toml", mine);
  click(find("Export figure…"));
  find<QLineEdit>("figure path")->setText(text_of((home_ / "f.svg").string()));
  QString question;
  when_asked([&](QWidget* dialog) {
    if (auto* box = qobject_cast<QMessageBox*>(dialog)) question = box->text();
    dialog->close();
  });
  QTest::keyClick(find("figure path"), Qt::Key_Return);
  window_->settle();
  EXPECT_TRUE(question.startsWith("Replace f.recipe.toml?"));
  EXPECT_EQ(read_file(recipe, 1 << 20), mine);
}

TEST_F(Window, AUnitsTrackThatIsRetitledForAFigureNamesItsUnitOnce) {
  const Scene scene;
  open(scene.path());
  model().want_figure({{.formula = "sm.ipc", .scope = {log::Scope::Kind::Unit, 3}}});
  find<QTableWidget>("figure tracks")->item(0, 0)->setText("SM 3: issue rate");
  find<QLineEdit>("figure path")->setText(text_of((home_ / "f.csv").string()));
  QTest::keyClick(find("figure path"), Qt::Key_Return);
  window_->settle();
  EXPECT_TRUE(contains(read_file(home_ / "f.csv", 1 << 26), "\nrun,SM 3: issue rate,"));
}

}  // namespace
}  // namespace warpsight::gui
