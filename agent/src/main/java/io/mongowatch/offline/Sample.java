package io.mongowatch.offline;

import io.mongowatch.model.MemberId;
import io.mongowatch.model.ShardId;
import io.mongowatch.model.member.Connections;
import io.mongowatch.model.member.Leadership;
import io.mongowatch.model.member.MemberStatus;
import io.mongowatch.model.member.ReplicaStatus;
import io.mongowatch.parse.MissingField;
import io.mongowatch.parse.Reply;
import io.mongowatch.parse.ftdc.DiagnosticSample;
import io.mongowatch.parse.load.Counters;
import io.mongowatch.parse.load.WaitCounters;
import io.mongowatch.parse.member.MemberParser;
import io.mongowatch.parse.member.SetStatus;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.function.Supplier;

/**
 * What the rules and the charts need of one sample of diagnostic data.
 *
 * @param atMillis the start of the step in which it was taken, which is the time of its facts
 */
record Sample(
        long atMillis,
        long takenMillis,
        Counters counters,
        WaitCounters reads,
        WaitCounters writes,
        MemberStatus status,
        Optional<Connections> connections,
        Optional<ReplicaStatus> set,
        Optional<Leadership> leadership) {

    static Optional<Sample> of(DiagnosticSample sample, long takenMillis, MemberId member, Delays delays) {
        long at = Period.stepEnd(takenMillis) - Period.STEP_MILLIS;
        ShardId shard = new ShardId(member.shard());
        return ifWhole(() -> sample.counters().map(counters -> {
            Reply status = sample.status();
            Optional<SetStatus> set = sample.set(delays::secondsOf);
            return new Sample(
                    at,
                    takenMillis,
                    counters,
                    WaitCounters.ofReads(status),
                    WaitCounters.ofWrites(status),
                    sample.memberStatus(at, member),
                    MemberParser.connections(at, member.host(), status),
                    set.map(known -> known.replicaStatus(at, shard)),
                    set.flatMap(known -> known.leadership(at, shard)));
        }));
    }

    /** A sample from a server that starts or stops may lack what the parsers count on. */
    static <T> Optional<T> ifWhole(Supplier<Optional<T>> parse) {
        try {
            return parse.get();
        } catch (MissingField | IllegalStateException incomplete) {
            return Optional.empty();
        }
    }

    long startedMillis() {
        return takenMillis - Math.round(1000 * counters.uptimeSeconds());
    }

    boolean isAfterARestart(Sample earlier) {
        return counters.uptimeSeconds() < earlier.counters.uptimeSeconds() || startedMillis() > earlier.takenMillis;
    }

    boolean follows(Sample earlier) {
        return !isAfterARestart(earlier) && counters.follows(earlier.counters);
    }

    /** How far the member itself trails. */
    OptionalDouble lagSeconds() {
        return set.stream()
                .flatMap(known -> known.members().stream())
                .filter(member -> member.name().equals(status.host()))
                .flatMapToDouble(member -> member.lagSeconds().stream())
                .findFirst();
    }
}
