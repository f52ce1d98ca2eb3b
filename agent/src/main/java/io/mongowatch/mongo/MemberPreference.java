package io.mongowatch.mongo;

import java.util.List;
import java.util.Map;
import java.util.function.Function;

/**
 * The members that the URI's read preference allows for bulk reads.
 *
 * @param tagSets a secondary must have all the tags of the first set that any has; with none, any will do
 */
public record MemberPreference(boolean secondaries, List<Map<String, String>> tagSets) {
    public <T> List<T> allowed(List<T> members, Function<T, Map<String, String>> tags) {
        if (!secondaries || tagSets.isEmpty()) {
            return secondaries ? members : List.of();
        }
        return tagSets.stream()
                .map(wanted -> members.stream()
                        .filter(member -> tags.apply(member).entrySet().containsAll(wanted.entrySet()))
                        .toList())
                .filter(matching -> !matching.isEmpty())
                .findFirst()
                .orElse(List.of());
    }
}
