package io.mongowatch.app;

import io.mongowatch.config.ConfigException;
import io.mongowatch.config.Option;
import io.mongowatch.config.Settings;
import io.mongowatch.detect.Detectors;
import io.mongowatch.history.History;
import io.mongowatch.history.StateDirectory;
import io.mongowatch.model.Identity;
import io.mongowatch.output.Build;
import io.mongowatch.output.Links;
import io.mongowatch.output.alert.AlertPush;
import io.mongowatch.output.alert.Notices;
import io.mongowatch.output.api.JsonReport;
import io.mongowatch.output.metrics.ClusterSeries;
import io.mongowatch.parse.BsonKey;
import io.mongowatch.source.AgentSources;
import io.mongowatch.source.Examination;
import io.vertx.core.http.HttpClient;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** All that a running agent has for one cluster: its history, its loop, its alerts and its answers. */
final class ClusterWatch {
    private static final Logger LOG = LoggerFactory.getLogger(ClusterWatch.class);

    final LiveAnswers answers;

    private final Host host;
    private final @Nullable StateDirectory directory;
    private final History history;
    private final HttpClient http;
    private volatile Settings settings;
    private String deployment = "";

    /**
     * How the process is known to others.
     *
     * @param name its host and port
     * @param url where people reach it
     */
    record Self(String name, String url, boolean isFleet, Supplier<String> reloadError) {}

    /** Takes the state directory and loads the history. It reads nothing from the cluster until it is started. */
    ClusterWatch(Host host, Settings first, Self self) {
        this.host = host;
        settings = first;
        directory = claim(first.stateDir());
        history = new History(first.stateDir(), BsonKey::parse, first.redact());
        http = host.vertx.createHttpClient();
        Links links = new Links(self.url(), first.grafanaUrl(), self.isFleet() ? first.clusterName() : "");
        Notices notices = new Notices(Detectors.specs());
        List<AlertPush> pushes = first.alertmanagers().stream()
                .map(url -> new AlertPush(http, url, links, notices))
                .toList();
        AgentLoop loop = new AgentLoop(
                host,
                first,
                () -> settings.tuning(),
                self.isFleet() && first.roleMode() == Settings.RoleMode.AUTO
                        ? AgentSources.Participation.SHARE
                        : AgentSources.Participation.valueOf(first.roleMode().name()),
                Examination.Effort.WATCH,
                new Identity(
                        self.name(),
                        directory == null ? "" : directory.id(),
                        self.url().replaceFirst("//[^/]*@", "//")),
                history,
                snapshot -> {
                    notices.follow(snapshot);
                    pushes.forEach(push -> push.offer(snapshot));
                });
        Build build = Build.current();
        ClusterSeries series = new ClusterSeries(loop::snapshot, notices, links, build, own -> {
            pushes.forEach(push -> push.export(own));
            loop.costs().export(own);
            own.flag(ClusterSeries.RELOAD, self.reloadError().get().isEmpty());
            if (history.isOnDisk()) {
                own.flag(ClusterSeries.STATE, history.isSaving());
            }
        });
        answers = new LiveAnswers(
                host.vertx,
                new JsonReport(links, Detectors.specs(), first.redact()),
                loop,
                history,
                series,
                build.version(),
                self.reloadError());
        if (!self.isFleet() && first.clusterName().equals(Option.CLUSTER_NAME.defaultValue()) && !pushes.isEmpty()) {
            LOG.warn("This cluster has no name of its own, so Alertmanager would merge its alerts with"
                    + " those of any other that has none; set --cluster.name");
        }
    }

    private static @Nullable StateDirectory claim(@Nullable Path path) {
        return path == null
                ? null
                : StateDirectory.claim(path)
                        .orElseThrow(() -> new ConfigException("another agent is using the state directory " + path
                                + "; stop it, or give this one its own --state.dir"));
    }

    Settings settings() {
        return settings;
    }

    /** Only their tuning takes effect. */
    void retune(Settings latest) {
        settings = latest;
    }

    void start() {
        deployment = host.start(answers.watcher());
    }

    /** Ends some watches together, and gives up their files. */
    static void stop(Host host, List<ClusterWatch> watches) {
        host.stop(watches.stream().map(watch -> watch.deployment).toList());
        watches.forEach(ClusterWatch::release);
    }

    private void release() {
        http.close();
        history.close();
        history.loadOverTime().close();
        history.queries().close();
        if (directory != null) {
            directory.close();
        }
    }
}
