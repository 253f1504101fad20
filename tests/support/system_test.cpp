#include <gtest/gtest.h>

#include "support/options/run.h"
#include "support/process.h"
#include "support/socket.h"
#include "tests/helpers/errors.h"
#include "tests/helpers/files.h"

namespace warpsight::testing {
namespace {

using Words = std::vector<std::string>;

TEST(Arguments, AnOptionIsKnownInEverySpellingAndItsValueMayLookLikeAnother) {
  RunArguments run;
  const Words typed{"-oa.h5",   "--nvcc", "--gui", "--quiet", "--set=a=1",
                    "--output", "b.h5",   "--new", "./app",   "--paused"};
  const SplitArguments split = split_arguments(run.syntax(), typed);
  ASSERT_EQ(split.options.size(), 6);
  EXPECT_TRUE(split.options[0].sets(run.log_path) && split.options[4].sets(run.log_path));
  EXPECT_EQ(split.options[0].value, "a.h5");
  EXPECT_EQ(split.options[1].words, (Words{"--nvcc", "--gui"}));
  EXPECT_FALSE(run.is_for_one_run(split.options[1]));
  EXPECT_FALSE(split.options[2].value);
  EXPECT_EQ(split.options[3].value, "a=1");
  EXPECT_EQ(split.options[5].target, nullptr);
  EXPECT_EQ(split.rest, (Words{"./app", "--paused"}));
}

TEST(Arguments, WordsAfterTheTargetAreTheProgramsOwn) {
  RunArguments run;
  ASSERT_TRUE(parse_arguments("run", "", run.syntax(), {"--threads", "2", "--", "-app", "--cold-caches"}));
  EXPECT_EQ(run.threads, 2);
  EXPECT_FALSE(run.cold_caches);
  EXPECT_EQ(run.words, (Words{"-app", "--cold-caches"}));
  EXPECT_TRUE(run.split_recorded(Words{"warpsight", "run", "./app", "--cold-caches"}).options.empty());
  EXPECT_TRUE(run.split_recorded(Words{"warpsight", "import", "a.log"}).rest.empty());
}

TEST(Processes, AnAnswerHasBothStreamsAndEachWordStaysOne) {
  const Answer answer = answer_of({"sh", "-c", "echo \"$0\"; echo no >/dev/stderr; exit 3", "a $b"});
  EXPECT_FALSE(answer.succeeded);
  EXPECT_EQ(answer.text, "a $b\nno\n");
  EXPECT_TRUE(contains(answer_of({"/no/such/program"}).text, "cannot start /no/such/program: No such file"));
}

TEST(Processes, AProgramGetsItsVariablesAndInputAndEndsWithAShellsStatus) {
  const pid_t process = start_process({.words = {"sh", "-c", "read line || kill -$SIGNAL $$"},
                                       .environment = {{"SIGNAL", "TERM"}},
                                       .input = Invocation::empty_input});
  EXPECT_EQ(wait_for_exit(process), 128 + SIGTERM);
}

TEST(Processes, OnlyAnExecutableFileIsFound) {
  const ScratchFolder folder;
  const std::filesystem::path script = folder.write("script", "#!/bin/sh\n");
  EXPECT_FALSE(find_on_path(script));
  EXPECT_FALSE(find_on_path(folder.path()));
  std::filesystem::permissions(script, std::filesystem::perms::owner_all);
  EXPECT_EQ(find_on_path(script), script);
  EXPECT_TRUE(find_on_path("sh"));
}

TEST(Sockets, AListenerHearsItsClientUntilThatCloses) {
  const ScratchFolder folder;
  const Socket listener = Socket::listen(folder / "socket");
  EXPECT_FALSE(listener.accept());
  EXPECT_TRUE(Socket::connect(folder / "socket").send("hello"));
  const Socket accepted = listener.accept();
  std::string heard;
  EXPECT_TRUE(accepted.receive(heard));
  EXPECT_FALSE(accepted.receive(heard));
  EXPECT_EQ(heard, "hello");
}

}  // namespace

}  // namespace warpsight::testing
