package library;

import static support.Show.attempt;
import static support.Show.show;

import java.io.File;
import java.io.IOException;
import java.io.Writer;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;

public class ChildProcesses {
    static String output(Process process) throws IOException {
        return new String(process.getInputStream().readAllBytes()).strip();
    }

    public static void main(String[] args) throws Exception {
        ProcessBuilder builder = new ProcessBuilder("sh", "-c", "read line; echo \"$line $GREETING $0\"; echo problem >&2; exit 5", "an argument");
        builder.environment().put("GREETING", "hello");
        Process shell = builder.start();
        try (Writer input = shell.outputWriter()) {
            input.write("typed\n");
        }
        show("shell", output(shell), shell.errorReader().readLine(), shell.waitFor());
        List<Process> pipeline = ProcessBuilder.startPipeline(List.of(new ProcessBuilder("printf", "b\\na\\n"), new ProcessBuilder("sort")));
        show("pipeline", output(pipeline.get(1)).lines().toList());
        show("folder", output(new ProcessBuilder("pwd").directory(new File("/")).start()));
        new ProcessBuilder("echo", "inherited").inheritIO().start().waitFor();
        Process sleeper = new ProcessBuilder("sleep", "60").start();
        show("running", sleeper.waitFor(5, TimeUnit.MILLISECONDS), sleeper.toHandle().parent().equals(Optional.of(ProcessHandle.current())));
        // The child must not inherit a mask that blocks SIGTERM.
        sleeper.destroy();
        show("destroyed", sleeper.onExit().get().exitValue());
        attempt("missing", () -> new ProcessBuilder("./no such program").start());
    }
}
