package io.mongowatch.lab;

import static io.mongowatch.lab.cluster.Documents.doc;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.lab.cluster.ChildProcess;
import io.mongowatch.lab.cluster.Node;
import io.mongowatch.lab.cluster.Programs;
import io.mongowatch.lab.cluster.Scratch;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.bson.Document;

/** Runs mongosh on exactly one server, whether it is a primary, a secondary or a mongos. */
final class MemberShell {
    private MemberShell() {}

    /** Runs expressions one after another, and gives what each printed. */
    static String run(Node node, String... expressions) {
        String code =
                Stream.of(expressions).map(each -> "print(" + each + "\n);").collect(joining("\n"));
        boolean auth = !node.admin(doc("connectionStatus", 1))
                .get("authInfo", Document.class)
                .getList("authenticatedUsers", Document.class)
                .isEmpty();
        String uri = "mongodb://" + (auth ? "__system:labonlysecret@" : "") + node.address()
                + "/?authSource=admin&directConnection=true";
        ChildProcess shell = new ChildProcess(
                List.of(Programs.mongosh(), "--quiet", uri, "--eval", code),
                Map.of("HOME", Scratch.directory().toString(), "MONGOSH_FORCE_DISABLE_TELEMETRY_FOR_TESTING", "1"));
        assertThat(shell.exitCode()).as("%s%n%s", code, shell.output()).isZero();
        return shell.output();
    }
}
