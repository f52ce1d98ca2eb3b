package io.mongowatch.lab;

import io.mongowatch.lab.cluster.Await;
import io.mongowatch.lab.cluster.ChildProcess;
import io.mongowatch.lab.cluster.Layout;
import io.mongowatch.lab.cluster.Scratch;
import java.io.ByteArrayInputStream;
import java.net.http.HttpClient;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyStore;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;

/**
 * A private CA, with a certificate for the servers and one for the agent. Both are valid for 127.0.0.1 and db.lab.test.
 */
final class Certificates {
    static final Path PEM = issue();

    private Certificates() {}

    private static Path issue() {
        Path directory = Scratch.directory();
        ChildProcess.run("sh", "-ec", """
    cd "$0"
    openssl req -x509 -newkey rsa:2048 -nodes -keyout ca.key -out ca.crt -subj /CN=lab-ca -days 2
    for name in server agent; do
      openssl req -newkey rsa:2048 -nodes -keyout $name.key -out $name.csr -subj /O=$name/CN=$name
      echo subjectAltName=IP:127.0.0.1,DNS:db.lab.test > names
      openssl x509 -req -in $name.csr -CA ca.crt -CAkey ca.key -CAcreateserial -out $name.crt -days 2 -extfile names
      cat $name.crt $name.key > $name.pem
    done""", directory.toString());
        return directory;
    }

    static Layout allowed(Layout layout) {
        return layout.everyNode(
                "--tlsMode",
                "allowTLS",
                "--tlsCertificateKeyFile",
                PEM + "/server.pem",
                "--tlsCAFile",
                PEM + "/ca.crt");
    }

    static HttpClient trustingClient() {
        return Await.io(() -> {
            KeyStore trusted = KeyStore.getInstance("PKCS12");
            trusted.load(null, null);
            trusted.setCertificateEntry(
                    "ca",
                    java.security.cert.CertificateFactory.getInstance("X.509")
                            .generateCertificate(new ByteArrayInputStream(Files.readAllBytes(PEM.resolve("ca.crt")))));
            TrustManagerFactory trust = TrustManagerFactory.getInstance("PKIX");
            trust.init(trusted);
            SSLContext tls = SSLContext.getInstance("TLS");
            tls.init(null, trust.getTrustManagers(), null);
            return HttpClient.newBuilder().sslContext(tls).build();
        });
    }

    /** Options for an agent that can resolve these names, all to loopback, and no others. */
    static String resolvingOnly(String names) {
        return "-Djdk.net.hosts.file=" + Scratch.file("hosts", "127.0.0.1 " + names + "\n");
    }
}
