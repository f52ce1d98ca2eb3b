package io.mongowatch.parse.sharding;

import io.mongowatch.model.sharding.ShardedCollection.Chunk;
import io.mongowatch.parse.BsonKey;
import java.io.ByteArrayOutputStream;
import java.util.AbstractList;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.RandomAccess;

/**
 * An immutable list of chunks that takes about 25 bytes for each, where objects would take 150. The bounds in a block
 * share their first bytes, which hold the field's name, and a chunk's upper bound is usually the next one's lower.
 */
final class PackedChunks extends AbstractList<Chunk> implements RandomAccess {
    static final PackedChunks EMPTY = new Builder().build();

    private static final int BLOCK_CHUNKS = 128;
    private static final int BLOCK_OVERHEAD_BYTES = 100;

    private final List<Block> blocks;
    private final int size;

    private PackedChunks(List<Block> blocks) {
        this.blocks = List.copyOf(blocks);
        size = blocks.stream().mapToInt(block -> block.shards.length).sum();
    }

    @Override
    public Chunk get(int index) {
        Block block = blocks.get(Objects.checkIndex(index, size) / BLOCK_CHUNKS);
        int at = index % BLOCK_CHUNKS;
        return new Chunk(block.bound(2 * at), block.bound(2 * at + 1), block.shards[at]);
    }

    @Override
    public int size() {
        return size;
    }

    long sizeBytes() {
        return blocks.stream().mapToLong(Block::sizeBytes).sum();
    }

    /** Takes chunks in their order. */
    static final class Builder {
        private final List<Block> blocks = new ArrayList<>();
        private final List<Chunk> unpacked = new ArrayList<>();

        void add(Chunk chunk) {
            unpacked.add(chunk);
            if (unpacked.size() == BLOCK_CHUNKS) {
                pack();
            }
        }

        private void pack() {
            blocks.add(new Block(unpacked));
            unpacked.clear();
        }

        PackedChunks build() {
            if (!unpacked.isEmpty()) {
                pack();
            }
            return new PackedChunks(blocks);
        }
    }

    private static final class Block {
        private final int prefixLength;
        /** The prefix, and then the rest of each bound. An upper bound that the next lower one repeats is empty. */
        private final byte[] bytes;
        /** Where each bound ends, lower and upper in turn. */
        private final int[] ends;

        private final String[] shards;

        Block(List<Chunk> chunks) {
            byte[][] bounds = new byte[2 * chunks.size()][];
            shards = new String[chunks.size()];
            for (int i = 0; i < shards.length; i++) {
                bounds[2 * i] = ((BsonKey) chunks.get(i).min()).bytes();
                bounds[2 * i + 1] = ((BsonKey) chunks.get(i).max()).bytes();
                shards[i] = chunks.get(i).shard();
            }
            prefixLength = sharedLength(bounds);
            ends = new int[bounds.length];
            ByteArrayOutputStream out = new ByteArrayOutputStream();
            out.write(bounds[0], 0, prefixLength);
            for (int i = 0; i < bounds.length; i++) {
                if (i % 2 == 0 || i + 1 == bounds.length || !Arrays.equals(bounds[i], bounds[i + 1])) {
                    out.write(bounds[i], prefixLength, bounds[i].length - prefixLength);
                }
                ends[i] = out.size();
            }
            bytes = out.toByteArray();
        }

        /** It leaves each bound at least a byte of its own, so that none passes for an empty one. */
        private static int sharedLength(byte[][] bounds) {
            int shared = bounds[0].length - 1;
            for (byte[] bound : bounds) {
                int differs = Arrays.mismatch(bounds[0], bound);
                shared = differs < 0 ? shared : Math.min(shared, differs);
            }
            return shared;
        }

        BsonKey bound(int index) {
            int start = index == 0 ? prefixLength : ends[index - 1];
            int length = ends[index] - start;
            if (length == 0) {
                return bound(index + 1);
            }
            byte[] whole = Arrays.copyOf(bytes, prefixLength + length);
            System.arraycopy(bytes, start, whole, prefixLength, length);
            return new BsonKey(whole);
        }

        long sizeBytes() {
            return BLOCK_OVERHEAD_BYTES + bytes.length + (long) Integer.BYTES * (ends.length + shards.length);
        }
    }
}
