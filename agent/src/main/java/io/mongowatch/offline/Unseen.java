package io.mongowatch.offline;

import io.mongowatch.model.MemberId;
import io.mongowatch.model.Minutes;
import io.mongowatch.model.Printable;
import io.mongowatch.model.Unit;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** What the files could not show, in sentences. */
final class Unseen {
    private static final int MAX_NAMES = 5;
    private static final Predicate<Server> HOLDS_DATA = server -> !server.router;

    private final List<String> sentences = new ArrayList<>();

    private Unseen() {}

    /** Where and when the rules could not judge, so that their silence means nothing. */
    static List<String> unjudged(Collected collected, FileReplay replay, Period covered) {
        Unseen unseen = new Unseen();
        List<Server> servers = collected.servers.all();
        List<MemberReplay> members = replay.members.stream()
                .filter(each -> HOLDS_DATA.test(each.server))
                .toList();
        unseen.about(
                servers.stream().filter(HOLDS_DATA.and(server -> server.chunks.isEmpty())),
                "There is no diagnostic data of %s, so slowdowns, lag, memory and connections were not judged there.");
        Period wanted = collected.asked.closedBy(covered).widened(-MemberReplay.GAP_MILLIS, -MemberReplay.GAP_MILLIS);
        members.stream()
                .map(each -> each.server)
                .filter(server ->
                        !wanted.isEmpty() && !server.sampled().within(wanted).equals(wanted))
                .limit(MAX_NAMES)
                .forEach(unseen::reach);
        members.stream().filter(each -> each.peaks.gaps > 0).limit(MAX_NAMES).forEach(unseen::gaps);
        Set<String> present = servers.stream().map(server -> server.name).collect(Collectors.toSet());
        unseen.naming(
                replay.named.stream().map(MemberId::host).filter(host -> !present.contains(host)),
                "There are no files of %s. Only the lag is known, as other members saw it.");
        Set<String> led = members.stream()
                .filter(each -> each.peaks.wasPrimary)
                .map(each -> each.server.set)
                .collect(Collectors.toSet());
        unseen.naming(
                members.stream().map(each -> each.server.set).filter(set -> !set.isEmpty() && !led.contains(set)),
                "There is no diagnostic data of a primary of %s, so its oplog window was not judged.");
        unseen.about(
                members.stream().map(each -> each.server).filter(server -> server.limits.isEmpty()),
                "The memory limit of %s is not known. An interim file does not have it.");
        return unseen.sentences;
    }

    /** Those sentences, and then all else that is missing. */
    static List<String> all(List<String> unjudged, Collected collected, FileReplay replay, List<InputFile> inputs) {
        Unseen unseen = new Unseen();
        unseen.sentences.addAll(unjudged);
        List<Server> servers = collected.servers.all();
        unseen.about(
                servers.stream().filter(HOLDS_DATA.and(server -> server.logs.isEmpty())),
                "There is no log of %s, so no query or application is named there,"
                        + " and a crash cannot be told from a restart.");
        unseen.about(
                servers.stream()
                        .filter(server -> !server.logs.isEmpty() && !server.chunks.isEmpty() && !server.router)
                        .filter(server -> server.sampled()
                                        .within(collected.asked)
                                        .within(server.logged()
                                                .widened(MemberReplay.GAP_MILLIS, MemberReplay.GAP_MILLIS))
                                        .millis()
                                < 0.9 * server.sampled().within(collected.asked).millis()),
                "The log of %s covers only a part of the time of its diagnostic data.");
        unseen.naming(
                replay.named.stream().map(MemberId::host).filter(host -> collected.delays.guessed(host) > 0),
                "The lag of %s never changed, so it is taken for a delay that was set on purpose.");
        unseen.about(
                servers.stream().filter(server -> server.router),
                "The time that is spent in a router is not judged: %s.");
        unseen.naming(
                inputs.stream()
                        .filter(file -> file.gaveAnything() && file.skipped() > 0)
                        .map(InputFile::path),
                "Parts of %s were damaged, or were no part of a log, and were skipped.");
        unseen.naming(
                inputs.stream()
                        .filter(file -> !file.gaveAnything() && !file.isBlank())
                        .map(InputFile::path),
                "Nothing could be read from %s. The list of files says why.");
        if (collected.events.dropped + replay.droppedEpisodes > 0 || collected.runs.hasForgotten()) {
            unseen.sentences.add("There were too many events, episodes or shapes to keep all."
                    + " Narrow the time with --since and --until.");
        }
        unseen.sentences.add("A slowdown shows only in a member's mean latency,"
                + " so harm to a small part of its work is missed.");
        unseen.sentences.add("A log has only the operations that were slow."
                + " From MongoDB 8.0 it lacks those that only waited for a lock or a ticket.");
        unseen.sentences.add("No file shows documents, chunks or indexes, so their faults were not looked for."
                + " mongowatch check finds those.");
        return unseen.sentences;
    }

    private void reach(Server server) {
        sentences.add("The diagnostic data of " + server.name + " reaches only from "
                + Minutes.format(Instant.ofEpochMilli(server.sampled().fromMillis())) + " to "
                + Minutes.format(Instant.ofEpochMilli(server.sampled().untilMillis())) + ".");
    }

    private void gaps(MemberReplay member) {
        Period gap = member.peaks.longestGap;
        sentences.add(
                member.server.name + " has no samples for " + Unit.SECONDS.format(Math.rint(gap.millis() / 1000.0))
                        + " from " + Minutes.format(Instant.ofEpochMilli(gap.fromMillis()))
                        + (member.peaks.gaps > 1 ? ", the longest of " + member.peaks.gaps + " gaps." : "."));
    }

    private void about(Stream<Server> servers, String sentence) {
        naming(servers.map(server -> server.name), sentence);
    }

    private void naming(Stream<String> found, String sentence) {
        List<String> names = found.distinct().sorted().toList();
        if (!names.isEmpty()) {
            sentences.add(sentence.replace("%s", Printable.listed(names, MAX_NAMES)));
        }
    }
}
