package io.mongowatch.parse.sharding;

import static org.assertj.core.api.Assertions.assertThat;

import io.mongowatch.parse.Reply;
import java.time.OffsetDateTime;
import org.bson.BsonDocument;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class WeeklyWindowTest {
    /** 7 January 2030 is a Monday. */
    @ParameterizedTest
    @CsvSource({
        "07T12:00, true",
        "07T18:00, false",
        "08T12:00, false",
        "11T23:00, true",
        "12T01:00, true",
        "11T01:00, false",
        "12T23:00, false"
    })
    void aWindowBelongsToTheDayOnWhichItBeginsAndReplacesTheDailyOne(String time, boolean open) {
        Reply settings = new Reply(BsonDocument.parse("""
                {activeWindow: {start: '17:00', stop: '19:00'}, activeWindowDOW: [
                  {day: 'Monday', start: '09:00', stop: '17:00'}, {day: 'Friday', start: '22:00', stop: '02:00'}]}"""));
        assertThat(BalancerParser.mayRun(settings, OffsetDateTime.parse("2030-01-" + time + ":00+09:00")))
                .isEqualTo(open);
    }
}
