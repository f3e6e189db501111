package library;

import static support.Show.attempt;
import static support.Show.check;
import static support.Show.show;

import java.security.AccessControlContext;
import java.security.AccessController;
import java.security.Permission;
import java.security.PrivilegedExceptionAction;
import java.security.ProtectionDomain;
import java.util.PropertyPermission;

/** The stack inspection behind AccessController. */
@SuppressWarnings("removal")
public class AccessControl {
    static final Permission PROPERTY = new PropertyPermission("user.home", "read");

    public static void main(String[] args) {
        check("own domain", () -> AccessController.checkPermission(PROPERTY));
        check("granted to all", () -> AccessController.checkPermission(new PropertyPermission("java.version", "read")));
        AccessControlContext powerless = new AccessControlContext(new ProtectionDomain[] {new ProtectionDomain(null, null)});
        PrivilegedExceptionAction<Object> exit = () -> {
            AccessController.checkPermission(new RuntimePermission("exitVM.0"));
            return "allowed";
        };
        attempt("privileged", () -> AccessController.doPrivileged(exit));
        attempt("limited", () -> AccessController.doPrivileged(exit, powerless));
        show("domains", AccessControl.class.getProtectionDomain().getCodeSource() != null, String.class.getProtectionDomain().getCodeSource(),
            AccessControl.class.getSigners());
    }
}
