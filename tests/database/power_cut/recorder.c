// Preloaded into a program, it appends to the file $JOURNAL each change that the program makes under its
// working folder, each sync, and what it prints. With $KILL_AFTER, the program dies after so many records.
//
// A record is a letter, a number, and two texts that each follow their length. The numbers take 8 bytes.
// Nothing is really synced: the journal says what would have been.

#define _GNU_SOURCE
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

// Held from each call to its record, so that the journal has the true order.
static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
static char root[PATH_MAX];
static long journal, records_left = -1;

__attribute__((constructor)) static void start(void) {
    if (!getcwd(root, sizeof root)) abort();
    journal = syscall(SYS_openat, AT_FDCWD, getenv("JOURNAL"), O_WRONLY | O_APPEND | O_CLOEXEC);
    if (getenv("KILL_AFTER")) records_left = atol(getenv("KILL_AFTER"));
}

typedef struct { char text[2 * PATH_MAX]; } Path;

// The absolute path of a name in an open folder, or of an open file if the name is empty.
static Path path_of(int descriptor, const char *name) {
    Path path = {""};
    char link[64];
    int folder, length = 0;
    if (sscanf(name, "/proc/self/fd/%d/%n", &folder, &length) == 1 && length > 0) {
        descriptor = folder;
        name += length;
    }
    if (name[0] != '/') {
        if (descriptor == AT_FDCWD) strcpy(link, "/proc/self/cwd");
        else sprintf(link, "/proc/self/fd/%d", descriptor);
        if (readlink(link, path.text, PATH_MAX) < 0) return path;
        if (name[0]) strcat(path.text, "/");
    }
    strcat(path.text, name);
    return path;
}

static void record(char kind, Path path, uint64_t number, const void *bytes, uint64_t length) {
    if (strncmp(path.text, root, strlen(root)) != 0 || strstr(path.text, " (deleted)")) return;
    uint64_t path_length = strlen(path.text);
    struct iovec parts[] = {
        {&kind, 1}, {&number, 8}, {&path_length, 8}, {path.text, path_length}, {&length, 8}, {(void *)bytes, length},
    };
    if (syscall(SYS_writev, journal, parts, 6) < 0) abort();
    if (--records_left == 0) raise(SIGKILL);
}

// Makes a call, and records it if it succeeds.
#define RECORDED(call, ...) \
    pthread_mutex_lock(&turn); \
    long result = call; \
    if (result >= 0) record(__VA_ARGS__); \
    pthread_mutex_unlock(&turn); \
    return result

int open(const char *name, int flags, ...) {
    if (!(flags & O_CREAT)) return syscall(SYS_openat, AT_FDCWD, name, flags);
    va_list rest;
    va_start(rest, flags);
    int mode = va_arg(rest, int);
    va_end(rest);
    RECORDED(syscall(SYS_openat, AT_FDCWD, name, flags, mode), 'c', path_of(result, ""), !!(flags & O_TRUNC), "", 0);
}

ssize_t write(int file, const void *bytes, size_t length) {
    if (file == STDOUT_FILENO) {
        RECORDED(syscall(SYS_write, file, bytes, length), 'p', path_of(AT_FDCWD, ""), 0, bytes, result);
    }
    RECORDED(syscall(SYS_write, file, bytes, length), 'w', path_of(file, ""), lseek(file, 0, SEEK_CUR) - result, bytes, result);
}

ssize_t copy_file_range(int from, off64_t *from_at, int to, off64_t *to_at, size_t length, unsigned flags) {
    char bytes[1 << 16];
    ssize_t count = read(from, bytes, length < sizeof bytes ? length : sizeof bytes);
    return count > 0 ? write(to, bytes, count) : count;
}

int ftruncate(int file, off_t length) {
    RECORDED(syscall(SYS_ftruncate, file, length), 't', path_of(file, ""), length, "", 0);
}

int fsync(int file) { RECORDED(0, 's', path_of(file, ""), 0, "", 0); }

int mkdir(const char *name, mode_t mode) {
    RECORDED(syscall(SYS_mkdirat, AT_FDCWD, name, mode), 'm', path_of(AT_FDCWD, name), 0, "", 0);
}

int rename(const char *old, const char *new) {
    Path to = path_of(AT_FDCWD, new);
    RECORDED(syscall(SYS_renameat2, AT_FDCWD, old, AT_FDCWD, new, 0), 'r', path_of(AT_FDCWD, old), 0, to.text, strlen(to.text));
}

int unlinkat(int folder, const char *name, int flags) {
    RECORDED(syscall(SYS_unlinkat, folder, name, flags), 'u', path_of(folder, name), 0, "", 0);
}

int unlink(const char *name) { return unlinkat(AT_FDCWD, name, 0); }
int rmdir(const char *name) { return unlinkat(AT_FDCWD, name, AT_REMOVEDIR); }
int fdatasync(int file) { return fsync(file); }
int ftruncate64(int file, off64_t length) { return ftruncate(file, length); }
int open64(const char *name, int flags, ...) __attribute__((alias("open")));
