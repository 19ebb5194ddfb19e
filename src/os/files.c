#include "os/files.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

int file_write_all(int descriptor, const char *bytes, size_t size) {
    while (size > 0) {
        ssize_t written = write(descriptor, bytes, size);
        if (written >= 0) {
            bytes += written;
            size -= (size_t)written;
        } else if (errno != EINTR) {
            return errno;
        }
    }
    return 0;
}

int file_create(const char *path, const char *bytes, size_t size, bool is_private) {
    int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, is_private ? 0600 : 0666);
    if (file < 0)
        return errno;
    int error = file_write_all(file, bytes, size);
    if (close(file) != 0 && !error)
        error = errno;
    if (error)
        unlink(path);
    return error;
}
