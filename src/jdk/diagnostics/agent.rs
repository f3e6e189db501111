//! The JDK's management agent, which serves the beans over JMX, and the properties through which tools find it.

use cupping_vm::{JResult, KnownMethod, Thread, Value, known_classes, known_methods};

use super::output_of;
use crate::launch;

pub const PROPERTY_PREFIX: &str = "com.sun.management.";

known_classes! {
    MODULES = "jdk/internal/module/Modules";
    VM_SUPPORT = "jdk/internal/vm/VMSupport";
    AGENT = "jdk/internal/agent/Agent";
}

known_methods! {
    LOAD_MODULE = MODULES, "loadModule", "(Ljava/lang/String;)Ljava/lang/Module;";
    SYSTEM_PROPERTIES = VM_SUPPORT, "serializePropertiesToByteArray", "()[B";
    AGENT_PROPERTIES = VM_SUPPORT, "serializeAgentPropertiesToByteArray", "()[B";
    START = AGENT, "startAgent", "()V";
    START_LOCAL = AGENT, "startLocalManagementAgent", "()V";
    START_REMOTE = AGENT, "startRemoteManagementAgent", "(Ljava/lang/String;)V";
    STOP_REMOTE = AGENT, "stopRemoteManagementAgent", "()V";
    STATUS = AGENT, "getManagementAgentStatus", "()Ljava/lang/String;";
}

/// Calls one of the agent's methods, and gives the text that it returns, if any.
pub fn call(t: &Thread, method: &KnownMethod, arguments: &[Value]) -> JResult<String> {
    LOAD_MODULE.call(t, &[t.new_string("jdk.management.agent")?.into()])?;
    Ok(method.call(t, arguments)?.reference().map(|text| text.object().to_text()).unwrap_or_default())
}

/// As on HotSpot, any of the agent's properties on the command line starts it.
pub fn start_if_asked(t: &Thread) -> JResult<()> {
    if launch().options.properties.iter().any(|(key, _)| key.starts_with(PROPERTY_PREFIX)) {
        call(t, &START, &[])?;
    }
    Ok(())
}

pub fn system_properties(t: &Thread) -> JResult<String> {
    output_of(t, &SYSTEM_PROPERTIES, &[])
}

pub fn properties(t: &Thread) -> JResult<String> {
    output_of(t, &AGENT_PROPERTIES, &[])
}
