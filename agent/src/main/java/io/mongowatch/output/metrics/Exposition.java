package io.mongowatch.output.metrics;

import io.micrometer.core.instrument.binder.jvm.JvmMemoryMetrics;
import io.micrometer.core.instrument.binder.jvm.JvmThreadMetrics;
import io.micrometer.core.instrument.binder.system.FileDescriptorMetrics;
import io.micrometer.core.instrument.binder.system.UptimeMetrics;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import io.mongowatch.model.Metric;
import io.prometheus.metrics.model.registry.MultiCollector;
import io.prometheus.metrics.model.snapshots.CounterSnapshot;
import io.prometheus.metrics.model.snapshots.GaugeSnapshot;
import io.prometheus.metrics.model.snapshots.Labels;
import io.prometheus.metrics.model.snapshots.MetricSnapshot;
import io.prometheus.metrics.model.snapshots.MetricSnapshots;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** The scrape: the series of every cluster, and the JVM's own. It sends no query. */
public final class Exposition {
    private final PrometheusMeterRegistry registry = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);

    public Exposition(Supplier<List<ClusterSeries>> clusters) {
        Stream.of(new JvmMemoryMetrics(), new JvmThreadMetrics(), new FileDescriptorMetrics(), new UptimeMetrics())
                .forEach(binder -> binder.bindTo(registry));
        MultiCollector collector = () -> collect(clusters.get());
        registry.getPrometheusRegistry().register(collector);
    }

    /** Text format 0.0.4. */
    public String scrape() {
        return registry.scrape();
    }

    /** The same for one cluster, without the JVM's. */
    public static String scrape(ClusterSeries cluster) {
        PrometheusMeterRegistry own = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
        MultiCollector collector = () -> collect(List.of(cluster));
        own.getPrometheusRegistry().register(collector);
        return own.scrape();
    }

    private static MetricSnapshots collect(List<ClusterSeries> clusters) {
        Map<Metric, Map<Labels, Double>> all = new HashMap<>();
        clusters.forEach(cluster -> cluster.collect(all));
        return new MetricSnapshots(all.entrySet().stream()
                .map(each -> family(each.getKey(), each.getValue()))
                .toList());
    }

    private static MetricSnapshot family(Metric metric, Map<Labels, Double> series) {
        if (metric.isCounter()) {
            CounterSnapshot.Builder counter = CounterSnapshot.builder()
                    .name(metric.name().replaceFirst("_total$", ""))
                    .help(metric.help());
            series.forEach((labels, value) -> counter.dataPoint(CounterSnapshot.CounterDataPointSnapshot.builder()
                    .labels(labels)
                    .value(value)
                    .build()));
            return counter.build();
        }
        GaugeSnapshot.Builder gauge =
                GaugeSnapshot.builder().name(metric.name()).help(metric.help());
        series.forEach((labels, value) -> gauge.dataPoint(GaugeSnapshot.GaugeDataPointSnapshot.builder()
                .labels(labels)
                .value(value)
                .build()));
        return gauge.build();
    }
}
