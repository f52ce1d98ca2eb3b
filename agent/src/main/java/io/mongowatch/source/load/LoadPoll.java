package io.mongowatch.source.load;

import static java.time.Duration.ofSeconds;
import static java.util.Objects.requireNonNull;

import io.mongowatch.model.load.LoadSample;
import io.mongowatch.model.load.MemberWork;
import io.mongowatch.model.operation.IdleCursors;
import io.mongowatch.mongo.Gateway;
import io.mongowatch.schedule.Cadence;
import io.mongowatch.schedule.Priority;
import io.mongowatch.schedule.Timers;
import io.mongowatch.source.EngineLink;
import io.mongowatch.source.Grant;
import io.mongowatch.source.Poll;
import io.mongowatch.source.Servers;
import io.mongowatch.source.SourceSpec;
import io.mongowatch.source.member.ReplicaSet;
import io.vertx.core.AsyncResult;
import io.vertx.core.Future;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import org.jspecify.annotations.Nullable;

/**
 * Samples each member of one shard, and reads its counters. A round does not wait for answers, so a member that
 * struggles neither slows the others nor is asked less often than it can answer.
 */
public final class LoadPoll implements Poll {
    public static final SourceSpec SPEC = SourceSpec.named("load")
            .offers(LoadSample.class)
            .offers(MemberWork.class)
            .answers(IdleCursors.Find.class, IdleCursors.class)
            .needs(Grant.Resource.CLUSTER, "inprog", "serverStatus")
            .uses(Grant.Resource.CLUSTER, "top", "replSetGetStatus")
            .uses(Grant.Resource.OPLOG, "collStats")
            .polledOnEachShard(ofSeconds(1));

    private static final long SAMPLE_MILLIS = 1000;
    private static final int SAMPLES_PER_READING = 5;
    private static final double QUERIES_PER_SAMPLE = 1 + 2.0 / SAMPLES_PER_READING;
    private static final double SHARE_OF_BUDGET = 0.5;

    /** A sample costs the server in proportion to the operations that it lists, and many need fewer samples. */
    private static final double REST_MILLIS_PER_OPERATION = 2;

    private static final long MAX_CROWDED_REST_MILLIS = 10_000;

    private static final long FAILED_REST_MILLIS = 4000;

    /** Each sample is put off by up to this, so that the samples cannot keep step with a job's own timer. */
    private static final int JITTER_MILLIS = 800;

    /** Several samples cover nearly all of a round, or a job with a quick timer could run between their parts. */
    private static final int SHARED_ROUND_MILLIS = 980;

    private static final double EXTRA_SHARE_OF_BUDGET = 0.2;

    private final EngineLink engine;
    private final Servers servers;
    private final Timers timers;
    private final Sightings sightings;
    private final ReplicaSet set;
    private final Map<String, Member> members = new HashMap<>();
    private final SplittableRandom jitter = new SplittableRandom(1);

    private final class Member {
        final Cadence samples = Cadence.every(Duration.ZERO);
        final Cadence readings = Cadence.every(Duration.ZERO);
        final CounterReader counters = new CounterReader(engine);
        int wantedSamples = 1;
        Future<Void> sampling = Future.succeededFuture();
        Future<Void> reading = Future.succeededFuture();

        /** The last sample that has ended, or the first while none has. */
        @Nullable
        Future<Void> outcome;
    }

    public LoadPoll(EngineLink engine, Servers servers, Timers timers, Sightings sightings, ReplicaSet set) {
        this.engine = engine;
        this.servers = servers;
        this.timers = timers;
        this.sightings = sightings;
        this.set = set;
    }

    @Override
    public Future<String> read() {
        // Config servers that are no shard hold none of the users' collections.
        if (!servers.shards().contains(set)) {
            return Future.succeededFuture("");
        }
        members.keySet().retainAll(set.hosts());
        int all =
                servers.shards().stream().mapToInt(each -> each.hosts().size()).sum();
        double stretch = Math.max(
                1, all * QUERIES_PER_SAMPLE / (SHARE_OF_BUDGET * engine.tuning().queriesPerSecond()));
        long restMillis = Math.round(stretch * SAMPLE_MILLIS);
        List<Future<Void>> outcomes =
                set.hosts().stream().map(host -> keepUp(host, restMillis, all)).toList();
        return Future.any(outcomes)
                .map(stretch < 2 ? "" : "the query budget allows a sample only every " + Math.round(stretch) + " s");
    }

    private long leastRestMillis(AsyncResult<Double> operations, long sentMillis) {
        return operations.succeeded()
                ? Math.round(Math.min(MAX_CROWDED_REST_MILLIS, operations.result() * REST_MILLIS_PER_OPERATION))
                : engine.now() - sentMillis + FAILED_REST_MILLIS;
    }

    /** Takes one sample in each part of a round. It gives up the rest once the member is slow or crowded. */
    private Future<Double> sampleRound(String host, Gateway gateway, long beganMillis, int part, int parts) {
        int partMillis = (parts == 1 ? JITTER_MILLIS : SHARED_ROUND_MILLIS) / parts;
        long dueMillis = beganMillis + (long) part * partMillis + jitter.nextInt(partMillis);
        return Future.<Void>future(due -> timers.after(Math.max(1, dueMillis - engine.now()), due::complete))
                .compose(due -> sightings.sampleMember(set, host, gateway))
                .compose(operations -> part + 1 < parts
                                && operations <= 2 * Familiarity.MAX_SAMPLES
                                && engine.now() - dueMillis < partMillis
                        ? sampleRound(host, gateway, beganMillis, part + 1, parts)
                        : Future.succeededFuture(operations));
    }

    private Future<Void> keepUp(String host, long restMillis, int allMembers) {
        Member member = members.computeIfAbsent(host, unused -> new Member());
        long now = engine.now();
        Gateway gateway = set.gateway(host, Priority.RESERVED);
        if (member.sampling.isComplete() && member.samples.isDue(now)) {
            int affordable = 1 + (int) (EXTRA_SHARE_OF_BUDGET * engine.tuning().queriesPerSecond() / allMembers);
            member.sampling = sampleRound(host, gateway, now, 0, Math.min(member.wantedSamples, affordable))
                    .andThen(ended -> member.samples.restFor(
                            now, Math.max(restMillis, leastRestMillis(ended, now)) - SAMPLE_MILLIS / 2))
                    .mapEmpty();
            Future<Void> sample = member.sampling;
            member.outcome = member.outcome == null ? sample : member.outcome;
            sample.onComplete(ended -> member.outcome = sample);
        }
        if (member.reading.isComplete() && member.readings.isDue(now)) {
            set.memberId(host).ifPresent(id -> {
                member.readings.restFor(now, SAMPLES_PER_READING * restMillis - SAMPLE_MILLIS / 2);
                member.reading = member.counters
                        .read(gateway, id, allMembers)
                        .onSuccess(sightings::counted)
                        .onSuccess(work -> member.wantedSamples = sightings.wantedSamples(work))
                        .onSuccess(engine::emit)
                        .onFailure(failure -> engine.emit(SPEC.failure(MemberWork.class, id, failure)))
                        .mapEmpty();
            });
        }
        return requireNonNull(member.outcome);
    }
}
