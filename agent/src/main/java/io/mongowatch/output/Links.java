package io.mongowatch.output;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.mongowatch.detect.DetectorSpec;
import io.mongowatch.finding.Finding;
import io.mongowatch.model.Namespace;
import java.net.URLEncoder;

/**
 * The addresses that findings and alerts point to.
 *
 * @param grafana empty if there is none, and then the dashboard is the agent's own page
 * @param cluster its name in a fleet; empty for an agent of one cluster
 */
public record Links(String agent, String grafana, String cluster) {
    public Links(String agent, String grafana) {
        this(agent, grafana, "");
    }

    /** The cluster's own page. */
    public String home() {
        return agent + "/" + (cluster.isEmpty() ? "" : "?cluster=" + encode(cluster));
    }

    public String runbook(String alertName) {
        return agent + "/runbooks/" + alertName;
    }

    public String runbook(Finding finding) {
        return runbook(DetectorSpec.alertName(finding.kind()));
    }

    /** What has ended links to its own episode, since the finding may come back. */
    public String page(Finding finding) {
        return finding.resolvedAt() == null
                ? home() + "#finding-" + finding.id()
                : home() + "#episode-" + finding.episode().id();
    }

    public String dashboard(String label, Finding finding) {
        Namespace namespace = finding.diagnosis().namespace();
        return grafana.isEmpty()
                ? home()
                : grafana + "/d/mongowatch-overview?var-cluster=" + encode(label)
                        + (namespace == null
                                ? ""
                                : "&var-database=" + encode(namespace.database()) + "&var-collection="
                                        + encode(namespace.collection()));
    }

    private static String encode(String text) {
        return URLEncoder.encode(text, UTF_8);
    }
}
