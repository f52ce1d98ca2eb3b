package io.mongowatch.lab.cluster;

import static io.mongowatch.lab.cluster.Await.until;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** A real Kubernetes API server with its etcd, on loopback. It validates and admits; nothing runs what it stores. */
public final class ApiServer implements AutoCloseable {
    private static final String TOKEN = "labonlysecret";

    private final Path bin = Programs.kubernetes();
    private final Path home = Scratch.directory();
    private final int port = Scratch.port();
    private final List<ChildProcess> processes = new ArrayList<>();

    public ApiServer() {
        String clients = "http://127.0.0.1:" + Scratch.port();
        String peers = "http://127.0.0.1:" + Scratch.port();
        String key = home.resolve("accounts.key").toString();
        ChildProcess.run("openssl", "genrsa", "-out", key, "2048");
        processes.add(new ChildProcess(
                List.of(
                        bin + "/etcd",
                        "--data-dir=" + home.resolve("etcd"),
                        "--listen-client-urls=" + clients,
                        "--advertise-client-urls=" + clients,
                        "--listen-peer-urls=" + peers,
                        "--initial-advertise-peer-urls=" + peers,
                        "--initial-cluster=default=" + peers),
                Map.of()));
        processes.add(new ChildProcess(
                List.of(
                        bin + "/kube-apiserver",
                        "--etcd-servers=" + clients,
                        "--bind-address=127.0.0.1",
                        "--advertise-address=127.0.0.1",
                        "--endpoint-reconciler-type=none",
                        "--secure-port=" + port,
                        "--cert-dir=" + home,
                        "--token-auth-file=" + Scratch.file("tokens.csv", TOKEN + ",lab,1,system:masters\n"),
                        "--service-account-issuer=lab",
                        "--service-account-key-file=" + key,
                        "--service-account-signing-key-file=" + key,
                        "--service-cluster-ip-range=10.0.0.0/24",
                        "--disable-admission-plugins=ServiceAccount"),
                Map.of()));
        until("the API server", 90, 500, () -> kubectl("get", "--raw=/readyz").contains("ok"));
    }

    /** Returns the output, or throws with it. A warning counts as a failure. */
    public String kubectl(String... arguments) {
        return ChildProcess.run(Stream.concat(
                        Stream.of(
                                bin + "/kubectl",
                                "--kubeconfig=/dev/null",
                                "--cache-dir=" + home,
                                "--server=https://127.0.0.1:" + port,
                                "--token=" + TOKEN,
                                "--certificate-authority=" + home.resolve("apiserver.crt"),
                                "--tls-server-name=kubernetes",
                                "--warnings-as-errors"),
                        Stream.of(arguments))
                .toArray(String[]::new));
    }

    @Override
    public void close() {
        processes.forEach(ChildProcess::close);
    }
}
