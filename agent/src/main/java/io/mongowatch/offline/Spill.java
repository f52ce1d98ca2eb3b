package io.mongowatch.offline;

import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.StandardOpenOption;

/** A temporary file for what has been read and is needed again in the order of time. */
final class Spill implements AutoCloseable {
    private final FileChannel file;

    record Place(long offset, int length) {}

    Spill() {
        try {
            file = FileChannel.open(
                    Files.createTempFile("mongowatch", ".spill"),
                    StandardOpenOption.READ,
                    StandardOpenOption.WRITE,
                    StandardOpenOption.DELETE_ON_CLOSE);
        } catch (IOException e) {
            throw failure(e);
        }
    }

    Place write(byte[] bytes) {
        try {
            Place place = new Place(file.position(), bytes.length);
            for (ByteBuffer left = ByteBuffer.wrap(bytes); left.hasRemaining(); ) {
                file.write(left);
            }
            return place;
        } catch (IOException e) {
            throw failure(e);
        }
    }

    byte[] read(Place place) {
        byte[] bytes = new byte[place.length()];
        try {
            for (ByteBuffer left = ByteBuffer.wrap(bytes); left.hasRemaining(); ) {
                if (file.read(left, place.offset() + left.position()) < 0) {
                    throw new EOFException("it has shrunk");
                }
            }
            return bytes;
        } catch (IOException e) {
            throw failure(e);
        }
    }

    @Override
    public void close() {
        try {
            file.close();
        } catch (IOException e) {
            throw failure(e);
        }
    }

    private static Unreadable failure(IOException cause) {
        return new Unreadable("cannot use a temporary file (" + cause.getMessage()
                + "); choose a directory with room, as in JAVA_OPTS=-Djava.io.tmpdir=/var/tmp");
    }
}
