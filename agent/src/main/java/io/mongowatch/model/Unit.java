package io.mongowatch.model;

import java.util.Locale;

/** What a number measures, and how a person reads it. */
public enum Unit implements Labelled {
    BYTES,
    BYTES_PER_SECOND,
    SECONDS,
    RATIO,
    COUNT,
    PER_SECOND;

    public static final long KIB = 1024;
    public static final long MIB = 1024 * KIB;
    public static final long GIB = 1024 * MIB;

    public String format(double value) {
        if (!Double.isFinite(value)) {
            return "unknown";
        }
        return switch (this) {
            case BYTES -> bytes(value);
            case BYTES_PER_SECOND -> bytes(value) + "/s";
            case SECONDS -> duration(value);
            case RATIO -> number(value * 100) + "%";
            case COUNT -> number(value);
            case PER_SECOND -> number(value) + "/s";
        };
    }

    private static String bytes(double value) {
        String[] names = {"B", "KiB", "MiB", "GiB", "TiB"};
        int step = 0;
        double scaled = value;
        while (Math.abs(scaled) >= KIB && step < names.length - 1) {
            scaled /= KIB;
            step++;
        }
        return number(scaled) + " " + names[step];
    }

    private static String duration(double seconds) {
        double size = Math.abs(seconds);
        if (size > 0 && size < 1) {
            return number(seconds * 1000) + " ms";
        }
        if (size < 120) {
            return number(seconds) + " s";
        }
        if (size < 7200) {
            return Math.round(seconds / 60) + " minutes";
        }
        return size < 172_800 ? number(seconds / 3600) + " hours" : number(seconds / 86_400) + " days";
    }

    private static String number(double value) {
        String text = String.format(Locale.ROOT, Math.abs(value) < 20 ? "%.1f" : "%,.0f", value);
        return text.endsWith(".0") ? text.substring(0, text.length() - 2) : text;
    }
}
