package io.mongowatch.source.write;

import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.model.write.Gap;
import io.mongowatch.model.write.ResumePoint;
import io.mongowatch.source.FakeCluster;
import io.mongowatch.source.RunningSource;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class WriteFeedTest {
    /** Each place is a name and a second. */
    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "a=1 b=2         | a b c   | a=1 b=2     | 0",
                "merged=3        | a b     | a=3 b=3     | 0",
                "a=1 b=2         | a/x b/x | a/x=1 b/x=2 | 0",
                "a=1 b=2         | merged  | merged=2    | 1",
                "a/x=1 a/y=4     | a       | a=4         | 1",
                "a/x=1 merged/y=4 | b/x    | ''          | 1"
            })
    void aStreamGoesOnFromThoseThatCoveredItsWrites(String saved, String wanted, String carried, int gaps) {
        FakeCluster cluster = new FakeCluster();
        cluster.bookmarks.streams().putAll(places(saved));
        new IdleFeed(cluster)
                .follow(Stream.of(wanted.split(" "))
                        .map(name -> (name.replace("merged", "") + "/").split("/", -1))
                        .map(parts -> new StreamScope(parts[1], parts[0], false))
                        .toList());
        assertThat(cluster.bookmarks.streams()).isEqualTo(places(carried));
        assertThat(cluster.observed(Gap.class)).hasSize(gaps);
    }

    private static final class IdleFeed extends WriteFeed {
        IdleFeed(FakeCluster cluster) {
            super(
                    cluster.sources.feeds(),
                    new LiveConsumer(cluster.sources.feeds(), cluster.activity, cluster.bookmarks, BsonDocument::new));
        }

        @Override
        protected RunningSource read(FeedStream stream) {
            return stream::stop;
        }
    }

    private static Map<String, ResumePoint> places(String text) {
        return Stream.of(text.split(" "))
                .filter(place -> !place.isEmpty())
                .map(place -> place.split("=", -1))
                .collect(Collectors.toMap(parts -> parts[0], parts -> ResumePoint.atSecond(Long.parseLong(parts[1]))));
    }
}
