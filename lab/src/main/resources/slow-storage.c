// Preloaded into a lab server. While a file of the right name is in LAB_SLOW_STORAGE, each sync or read first sleeps
// for as many milliseconds as that file has bytes.
#define _GNU_SOURCE
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static void delay(const char *name) {
    char path[4096];
    struct stat file;
    snprintf(path, sizeof path, "%s/%s", getenv("LAB_SLOW_STORAGE"), name);
    if (stat(path, &file) == 0) {
        usleep(1000 * file.st_size);
    }
}

int fdatasync(int descriptor) {
    delay("sync");
    return syscall(SYS_fdatasync, descriptor);
}

ssize_t pread(int descriptor, void *buffer, size_t bytes, off_t offset) {
    delay("read");
    return syscall(SYS_pread64, descriptor, buffer, bytes, offset);
}

ssize_t pread64(int descriptor, void *buffer, size_t bytes, off64_t offset) {
    return pread(descriptor, buffer, bytes, offset);
}
