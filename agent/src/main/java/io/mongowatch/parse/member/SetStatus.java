package io.mongowatch.parse.member;

import io.mongowatch.model.ShardId;
import io.mongowatch.model.member.Leadership;
import io.mongowatch.model.member.ReplicaStatus;
import io.mongowatch.parse.Reply;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.bson.BsonTimestamp;

/**
 * A replica set as one member sees it: its replies to {@code replSetGetStatus} and {@code replSetGetConfig}, joined.
 * Those name the members as they know each other. With split horizons a client is given other names, and can reach
 * only those, so every name here is the client's.
 */
public final class SetStatus {
    private static final Pattern TIMED_OUT = Pattern.compile("(?i)timed out|time ?limit");

    private final Reply status;
    private final Map<String, String> clientNames = new HashMap<>();
    private final Reply primary;
    private final List<Member> members;

    /**
     * A data-bearing member.
     *
     * @param acknowledges whether it replicates, which it also does in maintenance mode, while it serves no reads
     * @param position the cluster time of the newest write in its journal, which is what counts toward a majority
     */
    public record Member(
            ReplicaStatus.Member state,
            boolean acknowledges,
            boolean votes,
            boolean delayed,
            long position,
            Map<String, String> tags) {
        public String name() {
            return state.name();
        }
    }

    /** The seeds are the names that {@code hello} has given the client. They show which horizon is its own. */
    public SetStatus(Reply status, Reply config, List<String> seeds) {
        this.status = status;
        List<Reply> settings = config.children("config", "members");
        horizon(settings, seeds)
                .ifPresent(horizon -> settings.forEach(
                        member -> clientNames.put(member.text("host"), member.text("horizons", horizon))));
        Map<String, Reply> states = status.children("members").stream()
                .collect(Collectors.toMap(state -> state.text("name"), state -> state));
        primary = states.values().stream()
                .filter(SetStatus::isPrimary)
                .findFirst()
                .orElse(Reply.EMPTY);
        long newestMillis = states.values().stream()
                .filter(state -> state.has("optimeDate"))
                .mapToLong(state -> state.millis("optimeDate"))
                .max()
                .orElse(0);
        members = settings.stream()
                .filter(member -> !member.isTrue("arbiterOnly"))
                .map(member -> member(member, states.getOrDefault(member.text("host"), Reply.EMPTY), newestMillis))
                .toList();
    }

    /** Whether a configuration that was read earlier is still that of the member which gave this status. */
    public static boolean isCurrent(Reply config, Reply status) {
        OptionalDouble version = config.optional("config", "version");
        return version.isPresent()
                && status.children("members").stream()
                        .anyMatch(state -> state.isTrue("self")
                                && state.optional("configVersion").equals(version));
    }

    public List<Member> members() {
        return members;
    }

    public Optional<String> primary() {
        return isPrimary(primary) ? Optional.of(clientName(primary.text("name"))) : Optional.empty();
    }

    /** Whether this is the primary's own view. */
    public boolean isFromPrimary() {
        return primary.isTrue("self");
    }

    public long term() {
        return (long) status.numberOr(0, "term");
    }

    /** The cluster time of the newest write. */
    public long newest() {
        return position(status.child("optimes", "appliedOpTime"));
    }

    /** The cluster time of the newest write that a majority has. */
    public long committed() {
        return position(status.child("optimes", "lastCommittedOpTime"));
    }

    public ReplicaStatus replicaStatus(long now, ShardId shard) {
        long votersUp = members.stream()
                .filter(member -> member.acknowledges() && member.votes())
                .count();
        return new ReplicaStatus(
                now,
                shard,
                isPrimary(primary),
                votersUp >= status.numberOr(1, "writeMajorityCount"),
                commitLag(status.child("optimes")),
                members.stream().map(Member::state).toList());
    }

    /** Only the primary knows why it was elected, so there is none during an election. */
    public Optional<Leadership> leadership(long now, ShardId shard) {
        return primary()
                .filter(name -> isFromPrimary() && status.has("term"))
                .map(name -> new Leadership(
                        now, shard, term(), name, status.text("electionCandidateMetrics", "lastElectionReason")));
    }

    private Member member(Reply settings, Reply state, long newestMillis) {
        boolean up = state.numberOr(0, "health") == 1
                && (isPrimary(state) || state.text("stateStr").equals("SECONDARY"));
        double delaySeconds = settings.numberOr(0, "secondaryDelaySecs");
        OptionalDouble lag = up && state.has("optimeDate")
                ? OptionalDouble.of(Math.max(0, (newestMillis - state.millis("optimeDate")) / 1000.0 - delaySeconds))
                : OptionalDouble.empty();
        Reply tags = settings.child("tags");
        return new Member(
                new ReplicaStatus.Member(clientName(settings.text("host")), up, lag, isSilent(state)),
                up || state.text("stateStr").equals("RECOVERING"),
                settings.numberOr(1, "votes") > 0,
                delaySeconds > 0,
                position(state.child(state.has("optimeDurable") ? "optimeDurable" : "optime")),
                tags.bson().keySet().stream().collect(Collectors.toMap(name -> name, tags::text)));
    }

    private String clientName(String host) {
        return clientNames.getOrDefault(host, host);
    }

    private static Optional<String> horizon(List<Reply> settings, List<String> seeds) {
        if (settings.stream().anyMatch(member -> seeds.contains(member.text("host")))) {
            return Optional.empty();
        }
        return settings.stream()
                .map(member -> member.child("horizons"))
                .flatMap(names -> names.bson().keySet().stream().filter(horizon -> seeds.contains(names.text(horizon))))
                .findFirst();
    }

    private static long position(Reply optime) {
        return optime.value("ts") instanceof BsonTimestamp time ? time.getValue() : 0;
    }

    private static OptionalDouble commitLag(Reply optimes) {
        return optimes.has("appliedOpTime", "ts") && optimes.has("lastCommittedOpTime", "ts")
                ? OptionalDouble.of(
                        Math.max(0, optimes.millis("appliedOpTime", "ts") - optimes.millis("lastCommittedOpTime", "ts"))
                                / 1000.0)
                : OptionalDouble.empty();
    }

    /** The status gives the reason for a failed heartbeat only in words. A dead process refuses at once. */
    private static boolean isSilent(Reply member) {
        return member.numberOr(1, "health") == 0
                && TIMED_OUT.matcher(member.text("lastHeartbeatMessage")).find();
    }

    private static boolean isPrimary(Reply state) {
        return state.text("stateStr").equals("PRIMARY");
    }
}
