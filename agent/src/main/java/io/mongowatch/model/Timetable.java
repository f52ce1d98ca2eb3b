package io.mongowatch.model;

import java.time.DayOfWeek;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.util.Set;
import java.util.stream.Stream;

/**
 * The same hours on some days of the week, in one time zone. Hours that pass midnight belong to the day on which they
 * begin, and two equal times mean a whole day.
 */
public record Timetable(Set<DayOfWeek> days, LocalTime from, LocalTime to, ZoneId zone) {
    /**
     * On a night when the clocks change, the hours last for their usual length or to their usual end, whichever is
     * later.
     */
    public boolean contains(Instant moment) {
        LocalDate today = moment.atZone(zone).toLocalDate();
        return Stream.of(today.minusDays(1), today)
                .filter(day -> days.contains(day.getDayOfWeek()))
                .anyMatch(day -> {
                    ZonedDateTime start = day.atTime(from).atZone(zone);
                    LocalDateTime end = (to.isAfter(from) ? day : day.plusDays(1)).atTime(to);
                    return !moment.isBefore(start.toInstant())
                            && (moment.isBefore(end.atZone(zone)
                                            .withLaterOffsetAtOverlap()
                                            .toInstant())
                                    || moment.isBefore(
                                            start.toInstant().plus(Duration.between(day.atTime(from), end))));
                });
    }
}
