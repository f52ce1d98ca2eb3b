package io.mongowatch.detect.member;

import io.mongowatch.model.MemberId;
import io.mongowatch.model.ShardId;
import io.mongowatch.model.member.MemberStatus;
import io.mongowatch.model.member.ReplicaStatus;
import java.util.List;
import java.util.Optional;
import java.util.OptionalDouble;

/** A member's status with only the figures that one detector reads. */
final class Replies {
    static final MemberId PRIMARY = new MemberId("a", "a:1");
    static final MemberId SECONDARY = new MemberId("a", "a:2");
    static final OptionalDouble NONE = OptionalDouble.empty();
    private static final MemberStatus.Load NO_LOAD = new MemberStatus.Load(NONE, NONE, NONE);
    private static final MemberStatus.Memory NO_MEMORY = new MemberStatus.Memory(NONE, NONE, NONE, NONE);
    private static final MemberStatus.Files NO_FILES = new MemberStatus.Files(NONE, NONE, NONE, NONE);

    private Replies() {}

    static MemberStatus historyStore(long atMillis, MemberId member, OptionalDouble bytes) {
        return new MemberStatus(
                atMillis, member, member.equals(PRIMARY), NO_LOAD, bytes, Optional.empty(), NO_MEMORY, NO_FILES);
    }

    static MemberStatus oplog(long atMillis, MemberId member, boolean primary, Optional<MemberStatus.Oplog> oplog) {
        return new MemberStatus(atMillis, member, primary, NO_LOAD, NONE, oplog, NO_MEMORY, NO_FILES);
    }

    static MemberStatus files(long atMillis, MemberId member, MemberStatus.Files files, double connections) {
        return new MemberStatus(
                atMillis,
                member,
                member.equals(PRIMARY),
                NO_LOAD,
                NONE,
                Optional.empty(),
                new MemberStatus.Memory(NONE, NONE, NONE, OptionalDouble.of(connections)),
                files);
    }

    /** A set of the two members, with a primary. */
    static ReplicaStatus set(long atMillis, boolean majority, double lagSeconds) {
        return new ReplicaStatus(
                atMillis,
                new ShardId("a"),
                true,
                majority,
                OptionalDouble.of(lagSeconds),
                List.of(
                        new ReplicaStatus.Member("a:1", true, OptionalDouble.of(0)),
                        new ReplicaStatus.Member("a:2", true, OptionalDouble.of(lagSeconds))));
    }
}
