package io.mongowatch.output.api;

import java.util.LinkedHashMap;
import java.util.Map;
import java.util.OptionalDouble;
import org.jspecify.annotations.Nullable;

/** How the API writes plain values. What is unknown or does not apply becomes null, which the mapper leaves out. */
final class JsonValues {
    private JsonValues() {}

    static @Nullable String text(@Nullable Object value) {
        return value == null || value.toString().isEmpty() ? null : value.toString();
    }

    static @Nullable Double known(double value) {
        return Double.isFinite(value) ? value : null;
    }

    static @Nullable Double known(OptionalDouble value) {
        return value.isPresent() ? known(value.getAsDouble()) : null;
    }

    /** Whole where a fraction would be noise. */
    static Number rounded(double value) {
        if (Double.isFinite(value) && (Math.abs(value) >= 1000 || value == Math.rint(value))) {
            return Math.round(value);
        }
        return Math.rint(value * 1e4) / 1e4;
    }

    static Map<String, Number> rounded(Map<String, Double> values) {
        Map<String, Number> rounded = new LinkedHashMap<>();
        values.forEach((name, value) -> {
            if (Double.isFinite(value)) {
                rounded.put(name, rounded(value));
            }
        });
        return rounded;
    }
}
