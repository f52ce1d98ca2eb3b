package io.mongowatch.lab.libraries;

import io.mongowatch.lab.cluster.Cluster;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** Every use of every library, on one cluster of two shards. */
final class Workload implements AutoCloseable {
    static final List<Use> USES = Stream.of(
                    SpringDataUses.ALL,
                    SpringSessionUses.ALL,
                    JobRunrUses.ALL,
                    MorphiaUses.ALL,
                    MongoJackUses.ALL,
                    ShedLockUses.ALL,
                    JaversUses.ALL)
            .flatMap(List::stream)
            .toList();

    private final List<Application> applications = new ArrayList<>();

    /** Makes each use's collections and first data. The databases take turns at the shards. */
    void setUp(Cluster cluster, List<Use> uses) {
        for (Use use : uses) {
            Application application = new Application(cluster, use.name(), "shard" + (1 + applications.size() % 2));
            applications.add(application);
            use.setUp().accept(application);
        }
    }

    void start() {
        applications.forEach(Application::start);
    }

    List<String> problems() {
        return applications.stream()
                .flatMap(application -> application.problems().stream())
                .toList();
    }

    @Override
    public void close() {
        applications.forEach(Application::close);
    }
}
