package io.mongowatch.offline;

import io.mongowatch.model.member.MemberStatus;
import java.util.EnumMap;
import java.util.Map;
import java.util.OptionalDouble;
import java.util.function.BinaryOperator;
import org.jspecify.annotations.Nullable;

/** The worst that one server's figures have been, and for how long it took no samples. */
final class Peaks {
    private final Map<Postmortem.Peak, Double> worst = new EnumMap<>(Postmortem.Peak.class);
    Period longestGap = Period.NONE;
    int gaps;
    boolean wasPrimary;

    void take(Sample sample, @Nullable Sample before) {
        MemberStatus status = sample.status();
        wasPrimary |= status.primary();
        note(Postmortem.Peak.MEMORY, status.memory().residentBytes(), Math::max);
        note(Postmortem.Peak.CONNECTIONS, status.memory().connections(), Math::max);
        note(Postmortem.Peak.LAG, sample.lagSeconds(), Math::max);
        note(Postmortem.Peak.HISTORY_STORE, status.historyStoreBytes(), Math::max);
        status.oplog()
                .filter(oplog -> oplog.fill() == MemberStatus.Fill.WRAPPED)
                .ifPresent(oplog ->
                        note(Postmortem.Peak.OPLOG_WINDOW, OptionalDouble.of(oplog.windowSeconds()), Math::min));
        if (before != null && sample.takenMillis() - before.takenMillis() > MemberReplay.GAP_MILLIS) {
            Period gap = new Period(before.takenMillis(), sample.takenMillis());
            longestGap = gap.millis() > longestGap.millis() ? gap : longestGap;
            gaps++;
        }
    }

    private void note(Postmortem.Peak peak, OptionalDouble value, BinaryOperator<Double> worse) {
        value.ifPresent(known -> worst.merge(peak, known, worse));
    }

    Map<Postmortem.Peak, Double> worst() {
        return worst;
    }
}
