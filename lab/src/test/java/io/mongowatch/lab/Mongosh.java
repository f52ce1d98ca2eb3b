package io.mongowatch.lab;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.lab.cluster.AgentProcess;
import io.mongowatch.lab.cluster.ChildProcess;
import io.mongowatch.lab.cluster.Cluster;
import io.mongowatch.lab.cluster.Programs;
import io.mongowatch.lab.cluster.Scratch;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Runs printed commands in real mongosh, as root. */
final class Mongosh {
    private Mongosh() {}

    static String run(Cluster cluster, String member, String code) {
        ChildProcess shell = start(cluster, member, code);
        assertThat(shell.exitCode()).as("%s%n%s", code, shell.output()).isZero();
        return shell.output();
    }

    static ChildProcess start(Cluster cluster, String member, String code) {
        String uri = member.isEmpty() || cluster.routers().isEmpty()
                ? cluster.rootUri()
                : "mongodb://__system:labonlysecret@" + member + "/?authSource=admin&directConnection=true";
        return new ChildProcess(
                List.of(Programs.mongosh(), "--quiet", uri, "--eval", code),
                Map.of("HOME", Scratch.directory().toString(), "MONGOSH_FORCE_DISABLE_TELEMETRY_FOR_TESTING", "1"));
    }

    /** The command with which a remedy ends. */
    static String commandIn(String remedy) {
        return remedy.substring(remedy.indexOf(": db.") + 2);
    }

    /** Runs the confirm command of one finding of each kind. */
    static void confirmAll(Cluster cluster, AgentProcess agent) {
        agent.findings().stream()
                .collect(Collectors.toMap(
                        finding -> finding.getString("kind"),
                        finding -> finding.getString("confirm"),
                        (first, other) -> first))
                .values()
                .parallelStream()
                .forEach(code -> {
                    Matcher member =
                            Pattern.compile("// connected to \"(.*)\"$").matcher(code);
                    String output = run(cluster, member.find() ? member.group(1) : "", code);
                    System.out.println(code + "\n" + output.lines().limit(8).collect(joining("\n")));
                });
    }
}
