package io.mongowatch.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.mongowatch.detect.Detectors;
import io.mongowatch.model.Timetable;
import io.mongowatch.model.Tuning;
import java.time.DayOfWeek;
import java.time.Instant;
import java.time.LocalTime;
import java.time.ZoneId;
import java.util.Set;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class AlertSettingsTest {
    private static Tuning read(String yaml) {
        return Tunings.of(yaml, Detectors.specs());
    }

    private static Timetable timetable(String lines) {
        return read("expect:\n- kind: fanout_storm\n  " + lines.replace("; ", "\n  "))
                .alerts()
                .expectations()
                .get(0)
                .timetable();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "between: 1:00 - 3:30; days: [Sat, Sunday]; timezone: europe/berlin",
                "between: ['01:00', '03:30']; days: sat, sun; timezone: Europe/Berlin",
                "Between: 01:00 and 03:30; days: Weekends; timezone: Europe/Berlin",
                "between: 01:00\u201303:30; days: saturdays to sundays; timezone: 'Europe/Berlin '"
            })
    void hoursAndDaysReadAsPeopleTypeThem(String lines) {
        assertThat(timetable(lines))
                .isEqualTo(new Timetable(
                        Set.of(DayOfWeek.SATURDAY, DayOfWeek.SUNDAY),
                        LocalTime.of(1, 0),
                        LocalTime.of(3, 30),
                        ZoneId.of("Europe/Berlin")));
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "between: 01:00-03:00 | 2030-01-31T01:00:00Z | true",
                "between: 01:00-03:00 | 2030-01-31T03:00:00Z | false",
                "between: 22:00-24:00 | 2030-01-31T23:59:59Z | true",
                "between: 00:00-24:00; days: fri-mon | 2030-02-03T12:00:00Z | true",
                "days: fri-mon | 2030-01-31T23:59:59Z | false",
                "between: 01:00-03:00; timezone: +05:30 | 2030-01-30T20:00:00Z | true",
                // The hour from 02:00 is left out on the first of these nights, and comes twice on the second.
                "between: 02:00-03:00; timezone: Europe/Berlin | 2030-03-31T01:30:00Z | true",
                "between: 01:00-02:45; timezone: Europe/Berlin | 2030-10-27T01:30:00Z | true"
            })
    void aTimetableHoldsItsHours(String lines, Instant moment, boolean inside) {
        assertThat(timetable(lines).contains(moment)).isEqualTo(inside);
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            quoteCharacter = '`',
            value = {
                "expect: {between: 01:00-03:00} | needs a kind, a namespace",
                "expect: {kind: fanout_strom} | \"fanout_storm\"",
                "expect: {kind: hot_shard, app_name: } | app_name has no value",
                "expect: {kind: hot_shard, between: 1am-3am} | 24-hour clock",
                "expect: {kind: hot_shard, between: 01:00} | two times",
                "expect: {kind: hot_shard, between: 01:00-01:00} | two different times",
                "expect: {kind: hot_shard, days: []} | days is empty",
                "expect: {kind: hot_shard, days: 1-5} | days must be names",
                "expect: {kind: hot_shard, timezone: Berlin} | Europe/Berlin",
                "expect: {namespace: shop, up_to: 5} | up_to needs a kind",
                "expect: {kind: reshard, up_to: 5} | has no size",
                "expect: {kind: jumbo_chunk, up_to: 5} | a size with its unit",
                "alerts: {after: 10} | a time with its unit",
                "alerts: {after: } | after has no value",
                "detectors: {hot_shard: {severity: page}} | nearest valid severity",
                "overrides: {namespace: shop, labels: {my-team: a}} | only letters, digits and _",
                "overrides: {namespace: shop, labels: {severity: a}} | is taken",
                "overrides: {namespace: shop, labels: {pod: a}} | is taken",
                "overrides: {namespace: shop, labels: {team: }} | team has no value",
                "mute: {kind: hot_shard, until: better} | or the word worse"
            })
    void aMistakeIsRefusedWithItsLineAndCause(String yaml, String message) {
        assertThatThrownBy(() -> read(yaml))
                .isInstanceOf(ConfigException.class)
                .hasMessageContainingAll("settings.yml:1", message);
    }
}
