package io.mongowatch.offline;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.mongowatch.model.Unit;
import io.mongowatch.parse.ftdc.MetricFile;
import java.io.BufferedInputStream;
import java.io.EOFException;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileVisitOption;
import java.nio.file.FileVisitResult;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.SimpleFileVisitor;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Pattern;
import org.apache.commons.compress.archivers.ArchiveEntry;
import org.apache.commons.compress.archivers.ArchiveInputStream;
import org.apache.commons.compress.archivers.tar.TarArchiveInputStream;
import org.apache.commons.compress.archivers.zip.UnsupportedZipFeatureException;
import org.apache.commons.compress.archivers.zip.ZipArchiveEntry;
import org.apache.commons.compress.archivers.zip.ZipArchiveInputStream;
import org.apache.commons.compress.archivers.zip.ZipFile;
import org.apache.commons.compress.compressors.bzip2.BZip2CompressorInputStream;
import org.apache.commons.compress.compressors.gzip.GzipCompressorInputStream;
import org.apache.commons.compress.compressors.xz.XZCompressorInputStream;
import org.apache.commons.compress.compressors.zstandard.ZstdUtils;
import org.apache.commons.io.function.IOConsumer;
import org.apache.commons.io.function.IORunnable;
import org.apache.commons.io.input.BoundedInputStream;
import org.apache.commons.io.input.CloseShieldInputStream;

/**
 * Goes through directories, archives and compressed files, and hands each plain file to a reader. Nothing is unpacked
 * to disk.
 */
final class InputWalk {
    private static final int MAX_FILES = 20_000;
    private static final int MAX_NESTING = 5;
    private static final int HEAD_BYTES = 512;
    private static final int XZ_MEMORY_KIB = 70 * 1024;

    /** What else lies in a server's data directory, and what macOS adds to an archive. */
    private static final Pattern PASSED_OVER =
            Pattern.compile(".*\\.wt|WiredTiger.*|mongod\\.lock|storage\\.bson|\\._.*|\\.DS_Store");

    final List<InputFile> inputs = new ArrayList<>();
    private final Reader reader;
    private final Progress progress;

    /** Reads one plain file, given its first bytes too. */
    interface Reader {
        void read(InputFile file, byte[] head, InputStream in) throws IOException;
    }

    InputWalk(Reader reader, Progress progress) {
        this.reader = reader;
        this.progress = progress;
    }

    void read(List<Path> paths) {
        Map<Path, Long> files = new LinkedHashMap<>();
        Set<Object> seen = new HashSet<>();
        paths.forEach(path -> list(path, files, seen));
        progress.begin(
                "Reading the files",
                files.values().stream().mapToLong(size -> size).sum());
        files.forEach((path, size) -> {
            InputFile file = new InputFile(path.toString());
            guarded(file, () -> {
                try (InputStream in = BoundedInputStream.builder()
                        .setInputStream(new FileInputStream(path.toFile()))
                        .setAfterRead(progress::advance)
                        .get()) {
                    open(file, in, 0);
                }
            });
        });
    }

    private void list(Path root, Map<Path, Long> files, Set<Object> seen) {
        if (!Files.exists(root)) {
            throw new Unreadable(root + ": no such file or directory");
        }
        try {
            Files.walkFileTree(
                    root, Set.of(FileVisitOption.FOLLOW_LINKS), Integer.MAX_VALUE, new SimpleFileVisitor<>() {
                        @Override
                        public FileVisitResult visitFile(Path path, BasicFileAttributes facts) {
                            // A pipe is read only if it was named.
                            boolean wanted =
                                    path.equals(root) || (facts.isRegularFile() && !isPassedOver(path.toString()));
                            if (wanted && seen.add(Objects.requireNonNullElse(facts.fileKey(), path))) {
                                files.put(path, facts.size());
                                checkCount(files.size());
                            }
                            return FileVisitResult.CONTINUE;
                        }

                        @Override
                        public FileVisitResult visitFileFailed(Path path, IOException cause) {
                            failed(new InputFile(path.toString()), cause);
                            return FileVisitResult.CONTINUE;
                        }
                    });
        } catch (IOException e) {
            failed(new InputFile(root.toString()), e);
        }
    }

    private static boolean isPassedOver(String path) {
        return PASSED_OVER.matcher(path.substring(path.lastIndexOf('/') + 1)).matches();
    }

    private static void checkCount(int files) {
        if (files > MAX_FILES) {
            throw new Unreadable("there are more than " + Unit.COUNT.format(MAX_FILES) + " files, which is the limit");
        }
    }

    private void open(InputFile file, InputStream raw, int depth) throws IOException {
        if (depth > MAX_NESTING) {
            throw new IOException("archives are nested more than " + MAX_NESTING + " deep");
        }
        InputStream in = new BufferedInputStream(CloseShieldInputStream.wrap(raw), 1 << 16);
        in.mark(HEAD_BYTES);
        byte[] head = in.readNBytes(HEAD_BYTES);
        in.reset();
        // The length that diagnostic data begins with could pass for any signature.
        int size = MetricFile.beginsWithADocument(head) ? 0 : head.length;
        if (GzipCompressorInputStream.matches(head, size)) {
            unpack(
                    file,
                    GzipCompressorInputStream.builder()
                            .setInputStream(in)
                            .setDecompressConcatenated(true)
                            .get(),
                    depth);
        } else if (XZCompressorInputStream.matches(head, size)) {
            unpack(
                    file,
                    XZCompressorInputStream.builder()
                            .setInputStream(in)
                            .setDecompressConcatenated(true)
                            .setMemoryLimitKiB(XZ_MEMORY_KIB)
                            .get(),
                    depth);
        } else if (BZip2CompressorInputStream.matches(head, size)) {
            unpack(file, new BZip2CompressorInputStream(in, true), depth);
        } else if (ZstdUtils.matches(head, size)) {
            throw new IOException("it is compressed with zstd; unpack it first");
        } else if (ZipArchiveInputStream.matches(head, size)) {
            if (depth > 0 || !readByItsIndex(file)) {
                entries(file, new ZipArchiveInputStream(in, UTF_8.name()), depth);
            }
        } else if (TarArchiveInputStream.matches(head, size)) {
            entries(file, new TarArchiveInputStream(in, UTF_8.name()), depth);
        } else {
            add(file);
            reader.read(file, head, in);
        }
    }

    private void unpack(InputFile file, InputStream compressed, int depth) throws IOException {
        try (compressed) {
            open(file, compressed, depth + 1);
        }
    }

    private void entries(InputFile archive, ArchiveInputStream<?> in, int depth) throws IOException {
        try (in) {
            for (ArchiveEntry entry = in.getNextEntry(); entry != null; entry = in.getNextEntry()) {
                entry(archive, entry, file -> open(file, in, depth + 1));
            }
        }
    }

    /**
     * Only the index at the end of a zip has the sizes of entries that were stored while it streamed. Returns false
     * for a pipe or a zip that is cut short, which have no index to seek.
     */
    private boolean readByItsIndex(InputFile archive) throws IOException {
        if (!Files.isRegularFile(Path.of(archive.path()))) {
            return false;
        }
        ZipFile zip;
        try {
            zip = ZipFile.builder().setPath(archive.path()).get();
        } catch (IOException | IllegalArgumentException | IndexOutOfBoundsException noIndex) {
            return false;
        }
        try (zip) {
            for (ZipArchiveEntry entry : Collections.list(zip.getEntriesInPhysicalOrder())) {
                entry(archive, entry, file -> {
                    try (InputStream in = zip.getInputStream(entry)) {
                        open(file, in, 1);
                    }
                });
                progress.advance(entry.getCompressedSize());
            }
        }
        return true;
    }

    private void entry(InputFile archive, ArchiveEntry entry, IOConsumer<InputFile> read) {
        if (entry.isDirectory() || entry.getSize() == 0 || isPassedOver(entry.getName())) {
            return;
        }
        archive.kind = InputFile.Kind.ARCHIVE;
        InputFile file = new InputFile(
                archive.path() + "/" + entry.getName().replace('\\', '/').replaceFirst("^\\./", ""));
        guarded(file, () -> read.accept(file));
    }

    /** What goes wrong with one file spares the others. The archive library tells of some damage unchecked. */
    private void guarded(InputFile file, IORunnable read) {
        try {
            read.run();
        } catch (IOException | IllegalArgumentException | IndexOutOfBoundsException e) {
            failed(file, e);
        }
    }

    private void add(InputFile file) {
        if (inputs.isEmpty() || !inputs.get(inputs.size() - 1).equals(file)) {
            inputs.add(file);
            checkCount(inputs.size());
        }
    }

    private void failed(InputFile file, Exception cause) {
        add(file);
        file.skipped++;
        file.problem = (file.gaveAnything() ? "read only in part: " : "cannot be read: ") + reason(cause);
    }

    private static String reason(Exception cause) {
        if (cause instanceof EOFException) {
            return "it is cut short";
        }
        if (cause instanceof AccessDeniedException) {
            return "permission denied";
        }
        if (cause instanceof UnsupportedZipFeatureException) {
            return "it is encrypted, or packed in a way that is not read here; unpack it first";
        }
        return cause instanceof IOException && cause.getMessage() != null ? cause.getMessage() : "it is damaged";
    }
}
