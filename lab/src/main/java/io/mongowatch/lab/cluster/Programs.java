package io.mongowatch.lab.cluster;

import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.stream.Stream;

/** Finds the programs that the lab runs, and fetches those that it can into a cache outside the checkout. */
public final class Programs {
    private static final Path CACHE = Path.of(
            System.getenv().getOrDefault("XDG_CACHE_HOME", System.getProperty("user.home") + "/.cache"), "mongowatch");
    private static final String DEFAULT_VERSION = "8.0";

    private Programs() {}

    /** The servers of one version or, if none is named, those that the environment chooses. */
    static synchronized Path mongodb(String version) {
        return version.isEmpty() ? chosenByEnvironment() : fromConda(version);
    }

    /** The directory in LAB_MONGODB_BIN; else PATH, unless LAB_MONGODB_VERSION asks for another; else conda-forge. */
    private static Path chosenByEnvironment() {
        String named = System.getenv().getOrDefault("LAB_MONGODB_BIN", "");
        if (!named.isEmpty()) {
            if (!hasServers(Path.of(named))) {
                throw new LabException(
                        "LAB_MONGODB_BIN must name a directory with mongod and mongos; " + named + " does not");
            }
            return Path.of(named);
        }
        String wanted = System.getenv().getOrDefault("LAB_MONGODB_VERSION", "");
        if (!wanted.matches("(\\d+\\.\\d+(\\.\\d+)?)?")) {
            throw new LabException("the MongoDB version must look like 8.0");
        }
        return onPath("mongod")
                .map(Path::getParent)
                .filter(bin -> hasServers(bin)
                        && ChildProcess.run(bin + "/mongod", "--version").contains("db version v" + wanted))
                .orElseGet(() -> fromConda(wanted.isEmpty() ? DEFAULT_VERSION : wanted));
    }

    private static Path fromConda(String version) {
        Path prefix = CACHE.resolve("mongodb-" + version);
        if (!hasServers(prefix.resolve("bin"))) {
            fetch(
                    prefix,
                    "MongoDB " + version,
                    "install mongod and mongos, and put their directory on PATH or in LAB_MONGODB_BIN",
                    "mongodb=" + version);
        }
        return prefix.resolve("bin");
    }

    /** The directory of helm, kubectl, kube-apiserver and etcd. */
    public static synchronized Path kubernetes() {
        Path prefix = CACHE.resolve("kubernetes");
        if (!Files.isExecutable(prefix.resolve("bin/kube-apiserver"))) {
            fetch(
                    prefix,
                    "Kubernetes",
                    "put its programs in " + prefix + "/bin",
                    "kubernetes-helm",
                    "kubernetes-server",
                    "kubernetes-client",
                    "etcd");
        }
        return prefix.resolve("bin");
    }

    private static void fetch(Path prefix, String what, String otherwise, String... packages) {
        Path conda = Stream.of("micromamba", "mamba", "conda")
                .flatMap(name -> onPath(name).stream())
                .findFirst()
                .orElseThrow(() -> new LabException("no " + what
                        + " found. Install micromamba, mamba or conda and the lab fetches it; or " + otherwise));
        System.err.println("Fetching " + what + " from conda-forge into " + prefix);
        ChildProcess.run(Stream.concat(
                        Stream.of(
                                conda.toString(),
                                "create",
                                "-q",
                                "-y",
                                "-p",
                                prefix.toString(),
                                "-c",
                                "conda-forge",
                                "--override-channels"),
                        Stream.of(packages))
                .toArray(String[]::new));
    }

    /** Where {@code scripts/test} has put {@code @grafana/data}. */
    public static Path grafanaModules() {
        return CACHE.resolve("grafana/node_modules");
    }

    /**
     * One of prometheus, promtool, prometheus-alertmanager and amtool: from PATH, else unpacked from Debian's packages.
     */
    public static synchronized String monitoring(String name) {
        Path unpacked = CACHE.resolve("monitoring/usr/bin/" + name);
        Optional<Path> found = onPath(name).or(() -> onPath(name.replace("prometheus-", "")));
        if (found.isEmpty() && !Files.isExecutable(unpacked)) {
            if (onPath("apt-get").isEmpty()) {
                throw new LabException("install Prometheus and Alertmanager, with promtool and amtool, on PATH");
            }
            // Debian's Alertmanager reads its templates from a fixed path. The copy gets a relative one of the same
            // length.
            ChildProcess.run(
                    "sh",
                    "-ec",
                    """
    cd "$0"; mkdir -p "$1"
    apt-get download prometheus prometheus-alertmanager
    for deb in *.deb; do dpkg -x "$deb" "$1"; done
    cd "$1/usr/bin"
    templates=share/prometheus/alertmanager
    LC_ALL=C sed -i "s|/usr/$templates|..///$templates|g" prometheus-alertmanager amtool
    """,
                    Scratch.directory().toString(),
                    CACHE.resolve("monitoring").toString());
        }
        return found.orElse(unpacked).toString();
    }

    /** From PATH, else the copy that {@code scripts/test} installs. */
    public static String mongosh() {
        return onPath("mongosh")
                .or(() -> Optional.of(CACHE.resolve("mongosh/node_modules/.bin/mongosh"))
                        .filter(Files::isExecutable))
                .orElseThrow(() -> new LabException("mongosh is needed to run the findings' confirm commands."
                        + " Put it on PATH, or run scripts/test, which installs it"))
                .toString();
    }

    public static Optional<Path> onPath(String name) {
        return Stream.of(System.getenv().getOrDefault("PATH", "").split(File.pathSeparator))
                .map(directory -> Path.of(directory, name))
                .filter(Files::isExecutable)
                .findFirst();
    }

    private static boolean hasServers(Path bin) {
        return Files.isExecutable(bin.resolve("mongod")) && Files.isExecutable(bin.resolve("mongos"));
    }
}
