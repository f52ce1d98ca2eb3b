package io.mongowatch.lab.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;

/** A child process with its output in a file. It can be killed, frozen and started again. */
public final class ChildProcess implements AutoCloseable {
    private static final Set<Process> RUNNING = ConcurrentHashMap.newKeySet();
    private static volatile boolean exiting;

    static {
        Runtime.getRuntime().addShutdownHook(new Thread(() -> {
            exiting = true;
            RUNNING.forEach(process -> process.destroyForcibly().onExit().join());
            Scratch.deleteAll();
        }));
    }

    private final ProcessBuilder builder;
    private final Path log = Scratch.directory().resolve("output");
    private Process process;
    private int launches = 1;

    public ChildProcess(List<String> command, Map<String, String> environment) {
        builder = new ProcessBuilder(command)
                .redirectErrorStream(true)
                .redirectOutput(ProcessBuilder.Redirect.appendTo(log.toFile()));
        builder.environment().keySet().removeIf(name -> name.startsWith("MONGODB_"));
        builder.environment().put("LC_ALL", "C.UTF-8");
        builder.environment().putAll(environment);
        process = launch(builder);
    }

    /** Runs a command to its end and returns its output, or throws with it. */
    public static String run(String... command) {
        ChildProcess child = new ChildProcess(List.of(command), Map.of());
        if (child.exitCode() != 0) {
            throw new LabException(String.join(" ", command) + " failed: " + child.output());
        }
        return child.output();
    }

    private static Process launch(ProcessBuilder builder) {
        Process started = Await.io(builder::start);
        RUNNING.add(started);
        started.onExit().thenAccept(RUNNING::remove);
        if (exiting) {
            started.destroyForcibly();
        }
        return started;
    }

    /** Starts it again once it has ended, with any further arguments. */
    public void startAgain(String... more) {
        builder.command(
                Stream.concat(builder.command().stream(), Stream.of(more)).toList());
        process = launch(builder);
        launches++;
    }

    /** Starts it again once it has ended, with further environment variables. */
    public void startAgain(Map<String, String> environment) {
        builder.environment().putAll(environment);
        startAgain();
    }

    /** Whether a STOP signal has taken effect. It needs Linux. */
    public boolean isFrozen() {
        return Await.io(() -> Files.readString(Path.of("/proc/" + process.pid() + "/status")))
                .contains("(stopped)");
    }

    public int launches() {
        return launches;
    }

    public long pid() {
        return process.pid();
    }

    public boolean isAlive() {
        return process.isAlive();
    }

    public int exitCode() {
        return process.onExit().join().exitValue();
    }

    public void signal(String name) {
        run("sh", "-c", "kill -" + name + " " + process.pid());
    }

    /** Makes its writes past this offset in any file fail, as on a full disk. It needs Linux. */
    public void limitFileSize(String bytes) {
        run("prlimit", "--pid", String.valueOf(process.pid()), "--fsize=" + bytes + ":");
    }

    /** Sends SIGTERM and waits. */
    public void stop() {
        process.destroy();
        exitCode();
    }

    public String output() {
        return Await.io(() -> new String(Files.readAllBytes(log), UTF_8));
    }

    public double cpuSeconds() {
        return process.info().totalCpuDuration().orElseThrow().toMillis() / 1000.0;
    }

    /** The first number on a line of the process's status on Linux, such as {@code VmRSS} in KiB or {@code Threads}. */
    public long status(String name) {
        return Await.io(() -> Files.readAllLines(Path.of("/proc/" + process.pid() + "/status"))).stream()
                .filter(line -> line.startsWith(name + ":"))
                .mapToLong(line -> Long.parseLong(line.replaceAll("\\D", "")))
                .sum();
    }

    public double peakMegabytes() {
        return status("VmHWM") * 1024 / 1e6;
    }

    /** Sends SIGKILL and waits. */
    @Override
    public void close() {
        process.destroyForcibly();
        exitCode();
    }
}
