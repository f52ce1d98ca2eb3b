package io.mongowatch.parse.write;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.mongowatch.model.BoundedMap;
import io.mongowatch.model.write.KnownLogins;
import io.mongowatch.parse.Reply;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;

/** The logins that a server has listed, with their applications. The oplog holds only a digest of each. */
public final class LoginTable {
    public static final int MAX_LOGINS = 1000;

    private final String ownAppName;

    /** Up to two applications for each user, which is enough to tell whether it has just one. */
    private final Map<String, Set<String>> applications = new BoundedMap<>(MAX_LOGINS);

    public LoginTable(String ownAppName) {
        this.ownAppName = ownAppName;
    }

    public void takeConnection(Reply row) {
        note(row.text("_id", "user"), row.text("_id", "app"));
    }

    public void takeSession(Reply row) {
        applications.computeIfAbsent(row.text("_id"), unused -> new HashSet<>());
    }

    /** Returns whether it is news. */
    public boolean note(String user, String appName) {
        if (user.isEmpty() || appName.equals(ownAppName)) {
            return false;
        }
        Set<String> known = applications.computeIfAbsent(user, unused -> new HashSet<>());
        return known.size() < 2 && known.add(appName);
    }

    public KnownLogins known() {
        Map<Long, KnownLogins.Login> named = new HashMap<>();
        applications.forEach((user, known) -> {
            if (!user.isEmpty()) {
                named.put(
                        digest(user),
                        new KnownLogins.Login(
                                user, known.size() == 1 ? known.iterator().next() : ""));
            }
        });
        return new KnownLogins(named);
    }

    /** The start of the SHA-256 that a session's {@code uid} holds. */
    private static long digest(String user) {
        try {
            return ByteBuffer.wrap(MessageDigest.getInstance("SHA-256").digest(user.getBytes(UTF_8)))
                    .order(ByteOrder.LITTLE_ENDIAN)
                    .getLong();
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException(e);
        }
    }
}
