package io.mongowatch.config;

import io.mongowatch.model.Printable;
import io.mongowatch.model.Timetable;
import java.time.DateTimeException;
import java.time.DayOfWeek;
import java.time.LocalTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Reads the {@code between}, {@code days} and {@code timezone} of an expect rule, as people type them. */
final class Timetables {
    private static final String THROUGH = "\\h*(?:[-\\u2013\\u2014]|\\.\\.|\\bto\\b|\\band\\b)\\h*";
    private static final Pattern TIME = Pattern.compile("([01]?\\d|2[0-3]):([0-5]\\d)|24:00");
    private static final Map<String, String> GROUPS =
            Map.of("weekdays", "mon-fri", "weekend", "sat-sun", "weekends", "sat-sun", "daily", "mon-sun");

    private Timetables() {}

    static Timetable read(YamlNode.Section rule) {
        YamlNode between = rule.get("between");
        List<LocalTime> times = between.isAbsent() ? List.of(LocalTime.MIDNIGHT, LocalTime.MIDNIGHT) : times(between);
        return new Timetable(days(rule.get("days")), times.get(0), times.get(1), zone(rule.get("timezone")));
    }

    private static List<LocalTime> times(YamlNode node) {
        List<String> parts = node.items().stream()
                .flatMap(item -> Stream.of(item.text().toLowerCase(Locale.ROOT).split(THROUGH, -1)))
                .toList();
        if (parts.size() != 2 || !parts.stream().allMatch(TIME.asMatchPredicate())) {
            throw node.error("between must be two times on a 24-hour clock, such as 01:00-03:30");
        }
        if (parts.get(0).equals(parts.get(1))) {
            throw node.error("between needs two different times; leave it out for the whole day");
        }
        return parts.stream()
                .map(part -> part.split(":"))
                .map(time -> LocalTime.of(Integer.parseInt(time[0]) % 24, Integer.parseInt(time[1])))
                .toList();
    }

    private static Set<DayOfWeek> days(YamlNode node) {
        if (node.isAbsent()) {
            return EnumSet.allOf(DayOfWeek.class);
        }
        Set<DayOfWeek> days = EnumSet.noneOf(DayOfWeek.class);
        for (YamlNode item : node.items()) {
            for (String part : item.text().toLowerCase(Locale.ROOT).split("\\h*(?:,|\\band\\b)\\h*")) {
                String[] ends = GROUPS.getOrDefault(part, part).split(THROUGH, 2);
                DayOfWeek last = day(ends[ends.length - 1], item);
                for (DayOfWeek day = day(ends[0], item); day != last; day = day.plus(1)) {
                    days.add(day);
                }
                days.add(last);
            }
        }
        if (days.isEmpty()) {
            throw node.error("days is empty; name some, or leave it out for every day");
        }
        return days;
    }

    private static DayOfWeek day(String name, YamlNode node) {
        return Stream.of(DayOfWeek.values())
                .filter(day -> name.length() >= 3 && (day.name().toLowerCase(Locale.ROOT) + "s").startsWith(name))
                .findFirst()
                .orElseThrow(() -> node.error(
                        "days must be names such as [sat, sun] or mon-fri, not \"" + Printable.of(name) + "\""));
    }

    private static ZoneId zone(YamlNode node) {
        if (node.isAbsent()) {
            return ZoneOffset.UTC;
        }
        String name = ZoneId.getAvailableZoneIds().stream()
                .filter(node.text()::equalsIgnoreCase)
                .findFirst()
                .orElse(node.text());
        try {
            return ZoneId.of(name);
        } catch (DateTimeException e) {
            throw node.error("timezone must be a name such as Europe/Berlin or an offset such as +02:00, not \""
                    + Printable.of(name) + "\"");
        }
    }
}
