/* Mounts an NFS export through libnfs, so that a shell's calls reach the server by way of that client.
 *
 *   libnfs_mount URL POINT
 *
 * It keeps nothing: each call of a program becomes one call of libnfs. */
#define FUSE_USE_VERSION 31
#include <errno.h>
#include <fcntl.h>
#include <fuse.h>
#include <nfsc/libnfs.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/time.h>
#include <unistd.h>

static struct nfs_context *nfs;

static struct nfsfh *handle(struct fuse_file_info *file) { return (struct nfsfh *)(uintptr_t)file->fh; }

static void *start(struct fuse_conn_info *connection, struct fuse_config *config) {
    (void)connection;
    /* Its end frees whatever waits on the mount. */
    alarm(150);
    config->entry_timeout = config->attr_timeout = config->negative_timeout = 0;
    config->use_ino = config->direct_io = config->hard_remove = config->nullpath_ok = 1;
    return NULL;
}

static int on_getattr(const char *path, struct stat *own, struct fuse_file_info *file) {
    struct nfs_stat_64 told;
    int status = file ? nfs_fstat64(nfs, handle(file), &told) : nfs_lstat64(nfs, path, &told);
    if (status < 0) return status;
    struct timespec time = {(time_t)told.nfs_mtime, (long)told.nfs_mtime_nsec};
    *own = (struct stat){.st_ino = told.nfs_ino, .st_mode = told.nfs_mode, .st_nlink = told.nfs_nlink,
        .st_uid = told.nfs_uid, .st_gid = told.nfs_gid, .st_size = told.nfs_size,
        .st_blocks = (told.nfs_size + 511) / 512, .st_atim = time, .st_mtim = time, .st_ctim = time};
    return 0;
}

static int on_opendir(const char *path, struct fuse_file_info *file) {
    struct nfsdir *folder;
    int status = nfs_opendir(nfs, path, &folder);
    file->fh = (uintptr_t)folder;
    return status;
}

/* libnfs holds the entries in the reverse of the server's order. */
static void add_last_first(struct nfsdir *folder, void *listing, fuse_fill_dir_t add) {
    struct nfsdirent *entry = nfs_readdir(nfs, folder);
    if (!entry) return;
    add_last_first(folder, listing, add);
    add(listing, entry->name, &(struct stat){.st_ino = entry->inode, .st_mode = entry->mode}, 0, 0);
}

static int on_readdir(const char *path, void *listing, fuse_fill_dir_t add, off_t offset,
                      struct fuse_file_info *file, enum fuse_readdir_flags flags) {
    (void)path, (void)offset, (void)flags;
    struct nfsdir *folder = (struct nfsdir *)(uintptr_t)file->fh;
    nfs_rewinddir(nfs, folder);
    add_last_first(folder, listing, add);
    return 0;
}

static int on_releasedir(const char *path, struct fuse_file_info *file) {
    (void)path;
    nfs_closedir(nfs, (struct nfsdir *)(uintptr_t)file->fh);
    return 0;
}

static int on_open(const char *path, struct fuse_file_info *file) {
    struct nfsfh *opened = NULL;
    int status = nfs_open(nfs, path, file->flags & (O_ACCMODE | O_TRUNC), &opened);
    file->fh = (uintptr_t)opened;
    return status;
}

static int on_create(const char *path, mode_t mode, struct fuse_file_info *file) {
    struct nfsfh *opened = NULL;
    int status = nfs_create(nfs, path, file->flags & (O_ACCMODE | O_EXCL), mode & 0777, &opened);
    file->fh = (uintptr_t)opened;
    return status;
}

static int on_read(const char *path, char *bytes, size_t size, off_t offset, struct fuse_file_info *file) {
    (void)path;
    return nfs_pread(nfs, handle(file), offset, size, bytes);
}

/* As on a Mac, an append asks for the size and then writes there. */
static int on_write(const char *path, const char *bytes, size_t size, off_t offset, struct fuse_file_info *file) {
    struct stat own;
    if (file->flags & O_APPEND && on_getattr(path, &own, file) == 0) offset = own.st_size;
    return nfs_pwrite(nfs, handle(file), offset, size, bytes);
}

static int on_release(const char *path, struct fuse_file_info *file) {
    (void)path;
    return nfs_close(nfs, handle(file));
}

static int on_truncate(const char *path, off_t size, struct fuse_file_info *file) {
    return file ? nfs_ftruncate(nfs, handle(file), size) : nfs_truncate(nfs, path, size);
}

static int on_chmod(const char *path, mode_t mode, struct fuse_file_info *file) {
    return file ? nfs_fchmod(nfs, handle(file), mode & 0777) : nfs_lchmod(nfs, path, mode & 0777);
}

static int on_chown(const char *path, uid_t user, gid_t group, struct fuse_file_info *file) {
    return file ? nfs_fchown(nfs, handle(file), user, group) : nfs_lchown(nfs, path, user, group);
}

/* libnfs can set the times only of a path. */
static int on_utimens(const char *path, const struct timespec wanted[2], struct fuse_file_info *file) {
    (void)file;
    struct timeval times[2] = {{wanted[0].tv_sec, 0}, {wanted[1].tv_sec, 0}};
    return path ? nfs_lutimes(nfs, path, wanted[1].tv_nsec == UTIME_NOW ? NULL : times) : 0;
}

static int on_rename(const char *from, const char *to, unsigned flags) {
    return flags ? -EINVAL : nfs_rename(nfs, from, to);
}

static int on_readlink(const char *path, char *target, size_t size) { return nfs_readlink(nfs, path, target, size); }
static int on_mkdir(const char *path, mode_t mode) { return nfs_mkdir2(nfs, path, mode & 0777); }
static int on_unlink(const char *path) { return nfs_unlink(nfs, path); }
static int on_rmdir(const char *path) { return nfs_rmdir(nfs, path); }
static int on_symlink(const char *target, const char *path) { return nfs_symlink(nfs, target, path); }
static int on_link(const char *from, const char *to) { return nfs_link(nfs, from, to); }

int main(int count, char **arguments) {
    static const struct fuse_operations operations = {
        .init = start, .getattr = on_getattr, .opendir = on_opendir, .readdir = on_readdir,
        .releasedir = on_releasedir, .open = on_open, .create = on_create, .read = on_read, .write = on_write,
        .release = on_release, .truncate = on_truncate, .chmod = on_chmod, .chown = on_chown,
        .utimens = on_utimens, .rename = on_rename, .readlink = on_readlink, .mkdir = on_mkdir,
        .unlink = on_unlink, .rmdir = on_rmdir, .symlink = on_symlink, .link = on_link};
    nfs = nfs_init_context();
    struct nfs_url *url = count == 3 ? nfs_parse_url_dir(nfs, arguments[1]) : NULL;
    nfs_set_dircache(nfs, 0);
    if (!url || nfs_mount(nfs, url->server, url->path) < 0) {
        fprintf(stderr, "libnfs_mount URL POINT: %s\n", nfs_get_error(nfs));
        return 1;
    }
    /* A context of libnfs is for one thread. */
    return fuse_main(3, ((char *[]){arguments[0], "-s", arguments[2], NULL}), &operations, NULL);
}
