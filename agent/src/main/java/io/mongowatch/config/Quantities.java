package io.mongowatch.config;

import static io.mongowatch.model.Unit.BYTES;
import static io.mongowatch.model.Unit.BYTES_PER_SECOND;
import static io.mongowatch.model.Unit.COUNT;
import static io.mongowatch.model.Unit.PER_SECOND;
import static io.mongowatch.model.Unit.RATIO;
import static io.mongowatch.model.Unit.SECONDS;

import io.mongowatch.model.Printable;
import io.mongowatch.model.Unit;
import java.math.BigDecimal;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads numbers as people type them: {@code 2MiB}, {@code 1h 30m}, {@code 20%}, {@code 50,000}. */
public final class Quantities {
    private static final Pattern TERM =
            Pattern.compile("\\G([1-9]\\d{0,2}(?:,\\d{3})+|\\d[\\d_]*(?:\\.\\d+)?|\\.\\d+)\\h*([a-z%/]*)\\h*");
    /** Much of the world writes forty-five thousand as 45.000. */
    private static final Pattern DOT_OR_THOUSANDS =
            Pattern.compile("(?<![\\d.,_])([1-9]\\d{0,2})\\.(\\d{3})(?![\\d.])");

    private static final Map<String, Double> SIZES = Map.of(
            "b", 1.0, "kb", 1e3, "mb", 1e6, "gb", 1e9, "tb", 1e12, "kib", 0x1p10, "mib", 0x1p20, "gib", 0x1p30, "tib",
            0x1p40);
    private static final Map<String, Double> TIMES = Map.of(
            "ms", 0.001, "s", 1.0, "sec", 1.0, "second", 1.0, "m", 60.0, "min", 60.0, "minute", 60.0, "h", 3600.0,
            "hour", 3600.0, "d", 86_400.0);

    private Quantities() {}

    /** The value in the unit's base, or empty if the text is not one. Sizes and times need a unit, except zero. */
    public static Optional<Double> parse(String text, Unit unit) {
        String typed = text.strip().toLowerCase(Locale.ROOT);
        Matcher term = TERM.matcher(typed);
        double total = 0;
        int end = 0;
        while (typed.length() < 100 && (end == 0 || unit == SECONDS) && term.find()) {
            double number = Double.parseDouble(term.group(1).replaceAll("[,_]", ""));
            total += number == 0 && term.group(2).isEmpty() ? 0 : number * factor(term.group(2), unit);
            end = term.end();
        }
        boolean valid = ambiguity(typed, unit).isEmpty()
                && end > 0
                && end == typed.length()
                && Double.isFinite(total)
                && (unit != RATIO || total <= 1);
        return valid ? Optional.of(total) : Optional.empty();
    }

    private static double factor(String suffix, Unit unit) {
        String perSecond = suffix.replaceAll("/s$", "");
        return switch (unit) {
            case BYTES -> SIZES.getOrDefault(suffix, Double.NaN);
            case BYTES_PER_SECOND -> SIZES.getOrDefault(perSecond, Double.NaN);
            case SECONDS ->
                TIMES.getOrDefault(suffix.replaceAll("(?<=\\w{3})s$", "").replace("day", "d"), Double.NaN);
            case RATIO -> Map.of("", 1.0, "%", 0.01).getOrDefault(suffix, Double.NaN);
            case COUNT -> suffix.isEmpty() ? 1 : Double.NaN;
            case PER_SECOND -> perSecond.isEmpty() ? 1 : Double.NaN;
        };
    }

    static Optional<Boolean> flag(String text) {
        return switch (text.toLowerCase(Locale.ROOT)) {
            case "true", "yes", "on" -> Optional.of(true);
            case "false", "no", "off" -> Optional.of(false);
            default -> Optional.empty();
        };
    }

    /** Says what is wrong with a text that {@link #parse} refused, and how to write it. */
    public static String problem(String name, String text, Unit unit) {
        return ambiguity(text, unit)
                .map(readings -> name + " is ambiguous: " + readings)
                .orElse(name + " must be " + example(unit) + ", not \"" + Printable.of(text) + "\"");
    }

    private static Optional<String> ambiguity(String text, Unit unit) {
        Matcher number = DOT_OR_THOUSANDS.matcher(text);
        // A share cannot be in the thousands.
        if (unit == RATIO || !number.find()) {
            return Optional.empty();
        }
        String shortest = new BigDecimal(number.group()).stripTrailingZeros().toPlainString();
        String decimal = shortest.equals(number.group()) ? shortest + "0" : shortest;
        return Optional.of("for " + number.group() + " write " + number.group(1) + number.group(2) + " or " + decimal);
    }

    private static String example(Unit unit) {
        return switch (unit) {
            case BYTES -> "a size with its unit, such as 2MiB";
            case BYTES_PER_SECOND -> "a rate with its unit, such as 2MiB/s";
            case SECONDS -> "a time with its unit, such as 30s or 2h";
            case RATIO -> "a share, such as 20% or 0.2";
            case COUNT, PER_SECOND -> "a number, such as 500";
        };
    }
}
