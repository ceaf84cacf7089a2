package pigiron.worker;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.attribute.PosixFileAttributes;
import java.nio.file.attribute.PosixFilePermissions;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.LocalFileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.RawLocalFileSystem;
import org.apache.hadoop.fs.permission.FsPermission;

/** Hadoop's local file system, which without its native library would start an `ls` for each file that it lists. */
public final class LocalFiles extends LocalFileSystem {
    public LocalFiles() {
        super(new RawLocalFileSystem() {
            @Override
            public FileStatus getFileStatus(Path path) throws IOException {
                FileStatus file = super.getFileStatus(path);
                var posix = Files.readAttributes(pathToFile(path).toPath(), PosixFileAttributes.class);
                var permission = FsPermission.valueOf("-" + PosixFilePermissions.toString(posix.permissions()));
                return new FileStatus(file.getLen(), file.isDirectory(), 1, file.getBlockSize(),
                        file.getModificationTime(), file.getAccessTime(), permission, posix.owner().getName(),
                        posix.group().getName(), file.getPath());
            }
        });
    }
}
