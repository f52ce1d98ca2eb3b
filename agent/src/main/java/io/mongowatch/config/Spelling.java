package io.mongowatch.config;

import java.util.Collection;
import java.util.Comparator;
import java.util.stream.IntStream;

/** Finds the valid name that a mistyped one was meant to be. */
final class Spelling {
    private static final int LONGEST_COMPARED = 80;

    private Spelling() {}

    static String nearest(String typed, Collection<String> valid) {
        String start = typed.substring(0, Math.min(typed.length(), LONGEST_COMPARED));
        return valid.stream()
                .sorted()
                .min(Comparator.comparingInt(name -> edits(start, name)))
                .orElse("");
    }

    private static int edits(String from, String to) {
        int[] row = IntStream.rangeClosed(0, to.length()).toArray();
        for (int i = 1; i <= from.length(); i++) {
            int diagonal = row[0];
            row[0] = i;
            for (int j = 1; j <= to.length(); j++) {
                int replaced = diagonal + (from.charAt(i - 1) == to.charAt(j - 1) ? 0 : 1);
                diagonal = row[j];
                row[j] = Math.min(replaced, Math.min(row[j], row[j - 1]) + 1);
            }
        }
        return row[to.length()];
    }
}
