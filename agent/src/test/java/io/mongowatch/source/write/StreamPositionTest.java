package io.mongowatch.source.write;

import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.model.write.ResumePoint;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class StreamPositionTest {
    @Test
    void everyEventIsAcceptedOnceHoweverOftenTheCursorReopens() {
        Random random = new Random(1);
        for (int trial = 0; trial < 300; trial++) {
            long[] times = random.longs(60, 1, 15).sorted().toArray();
            StreamPosition position = new StreamPosition(new ResumePoint(0, 0));
            List<Integer> accepted = new ArrayList<>();
            for (int reopened = 0; reopened < 1000 && accepted.size() < times.length; reopened++) {
                position = new StreamPosition(position.point());
                long from = position.point().clusterTime();
                for (int event : IntStream.range(0, times.length)
                        .filter(i -> times[i] >= from)
                        .limit(random.nextInt(20))
                        .toArray()) {
                    if (position.accept(times[event])) {
                        accepted.add(event);
                    }
                }
            }
            assertThat(accepted)
                    .isEqualTo(IntStream.range(0, times.length).boxed().toList());
        }
    }
}
