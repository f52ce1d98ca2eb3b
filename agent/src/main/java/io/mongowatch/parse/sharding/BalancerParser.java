package io.mongowatch.parse.sharding;

import io.mongowatch.parse.Reply;
import java.time.OffsetDateTime;
import java.time.temporal.ChronoField;
import java.util.List;
import java.util.OptionalDouble;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads {@code balancerStatus} and the balancer's settings. */
public final class BalancerParser {
    private static final Pattern TIME = Pattern.compile("(\\d{1,2}):(\\d{1,2})");

    private BalancerParser() {}

    public static boolean isEnabled(Reply status) {
        return !status.text("mode").equals("off");
    }

    public static boolean isInRound(Reply status) {
        return status.isTrue("inBalancerRound");
    }

    public static OptionalDouble rounds(Reply status) {
        return status.optional("numBalancerRounds");
    }

    /**
     * From 8.3 on, windows for days of the week take the place of the daily one. One that passes midnight belongs to
     * the day on which it begins.
     */
    public static boolean mayRun(Reply settings, OffsetDateTime configTime) {
        List<Reply> weekly = settings.children("activeWindowDOW");
        return weekly.isEmpty()
                ? insideWindow(settings.child("activeWindow"), configTime)
                : weekly.stream()
                        .anyMatch(window -> insideWindow(window, configTime)
                                && configTime
                                        .minusMinutes(minuteOfDay(window.text("start")))
                                        .getDayOfWeek()
                                        .name()
                                        .equalsIgnoreCase(window.text("day")));
    }

    /** Outside its window the balancer still reports itself on. The window is in the config server's local time. */
    private static boolean insideWindow(Reply window, OffsetDateTime configTime) {
        int start = minuteOfDay(window.text("start"));
        int stop = minuteOfDay(window.text("stop"));
        int minute = configTime.get(ChronoField.MINUTE_OF_DAY);
        if (start < 0 || stop < 0) {
            return true;
        }
        return start < stop ? minute >= start && minute < stop : minute >= start || minute < stop;
    }

    private static int minuteOfDay(String text) {
        Matcher time = TIME.matcher(text);
        return time.matches() ? Integer.parseInt(time.group(1)) * 60 + Integer.parseInt(time.group(2)) : -1;
    }
}
