package io.mongowatch.offline;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.mongowatch.parse.log.LogLine;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Consumer;

/** Splits a log into lines, parses them on all cores, and gives them back in their order. */
final class LogBlocks {
    /** A longer line is skipped. The server cuts each attribute at 10 KB. */
    static final int MAX_LINE_BYTES = 1 << 20;

    private static final int AHEAD = 2 * Math.min(4, Runtime.getRuntime().availableProcessors());

    private final InputFile file;
    private final Executor workers;
    private final Consumer<LogLine> out;
    private final Deque<CompletableFuture<Parsed>> pending = new ArrayDeque<>();
    private final byte[] buffer = new byte[MAX_LINE_BYTES + 1];
    private int filled;
    private boolean inALongLine;

    private record Parsed(List<LogLine> lines, int skipped) {}

    LogBlocks(InputFile file, Executor workers, Consumer<LogLine> out) {
        this.file = file;
        this.workers = workers;
        this.out = out;
    }

    /** What was read before a failure is given too. */
    void read(InputStream in) throws IOException {
        try {
            // Small reads keep what a decompressor has ready when it meets the end of a cut file.
            for (int got = 0; got >= 0; got = in.read(buffer, filled, Math.min(8192, buffer.length - filled))) {
                filled += got;
                if (filled == buffer.length) {
                    passOnWholeLines();
                }
            }
        } finally {
            submit(filled);
            while (!pending.isEmpty()) {
                deliver();
            }
        }
    }

    private void passOnWholeLines() {
        int end = filled;
        while (end > 0 && !endsALine(buffer[end - 1])) {
            end--;
        }
        if (end == 0) {
            file.skipped += inALongLine ? 0 : 1;
            inALongLine = true;
            filled = 0;
            return;
        }
        submit(end);
        System.arraycopy(buffer, end, buffer, 0, filled - end);
        filled -= end;
    }

    private void submit(int end) {
        byte[] block = Arrays.copyOf(buffer, end);
        int from = inALongLine ? endOfLine(block, 0) : 0;
        inALongLine = false;
        pending.add(CompletableFuture.supplyAsync(() -> parse(block, from), workers));
        if (pending.size() > AHEAD) {
            deliver();
        }
    }

    private void deliver() {
        Parsed parsed = pending.remove().join();
        file.skipped += parsed.skipped();
        parsed.lines().forEach(out);
    }

    private static boolean endsALine(byte character) {
        return character == '\n' || character == '\r';
    }

    private static int endOfLine(byte[] block, int from) {
        int end = from;
        while (end < block.length && !endsALine(block[end])) {
            end++;
        }
        return end;
    }

    private static Parsed parse(byte[] block, int first) {
        List<LogLine> lines = new ArrayList<>();
        int skipped = 0;
        for (int from = first; from < block.length; ) {
            int until = endOfLine(block, from);
            Optional<LogLine> line = LogLine.parse(block, from, until);
            line.ifPresent(lines::add);
            if (line.isEmpty()
                    && !new String(block, from, until - from, UTF_8)
                            .replace("\uFEFF", "")
                            .isBlank()) {
                skipped++;
            }
            from = until + 1;
        }
        return new Parsed(lines, skipped);
    }
}
