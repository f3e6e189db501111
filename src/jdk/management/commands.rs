//! The `DiagnosticCommand` bean.

use cupping_options::Origin;
use cupping_vm::{Handle, JResult, Thread, Value, known, known_classes, known_methods};

use crate::abi::Ref;
use crate::diagnostics::command_syntax::{Command, Form};
use crate::diagnostics::commands;
use crate::reflect::{array_from, illegal_argument, string_array};

known_classes! {
    COMMAND_INFO = "com/sun/management/internal/DiagnosticCommandInfo";
    ARGUMENT_INFO = "com/sun/management/internal/DiagnosticCommandArgumentInfo";
    ARRAYS = "java/util/Arrays";
}

known_methods! {
    NEW_COMMAND_INFO = COMMAND_INFO, "<init>", "(Ljava/lang/String;Ljava/lang/String;Ljava/lang/String;\
        Ljava/lang/String;Ljava/lang/String;Ljava/lang/String;ZLjava/util/List;)V";
    NEW_ARGUMENT_INFO = ARGUMENT_INFO, "<init>",
        "(Ljava/lang/String;Ljava/lang/String;Ljava/lang/String;Ljava/lang/String;ZZZI)V";
    AS_LIST = ARRAYS, "asList", "([Ljava/lang/Object;)Ljava/util/List;";
}

fn strings(t: &Thread, texts: &[Option<&str>]) -> JResult<Vec<Value>> {
    texts.iter().map(|text| text.map(|text| t.new_string(text)).transpose().map(Value::from)).collect()
}

fn new_info(t: &Thread, command: &Command) -> JResult<Handle> {
    let mut positions = 0..;
    let parameters = array_from(t, known::OBJECT.loaded(), command.parameters, |it| {
        let default = (it.form == Form::Switch).then_some("false");
        let mut values = strings(t, &[Some(it.name), Some(it.description), Some(it.type_name()), default])?;
        let position = if it.is_option() { None } else { positions.next() };
        values.extend([
            (it.form == Form::RequiredWord).into(),
            it.is_option().into(),
            false.into(),
            Value::Int(position.unwrap_or(-1)),
        ]);
        NEW_ARGUMENT_INFO.construct(t, &values)
    })?;
    let &Command { name, description, impact, permission, .. } = command;
    let permission_class = permission.map(|_| "java.lang.management.ManagementPermission");
    let mut values = strings(t, &[Some(name), Some(description), Some(impact), permission_class, permission, None])?;
    values.extend([true.into(), AS_LIST.call(t, &[parameters.into()])?]);
    NEW_COMMAND_INFO.construct(t, &values)
}

natives! { NATIVES;
    /// The notification is for changes to the set of commands, which is fixed.
    fn setNotificationEnabled(_t) -> () {
        Ok(())
    }

    fn getDiagnosticCommands(t) -> Handle {
        string_array(t, commands::available(Origin::Management).map(|command| command.name))
    }

    fn getDiagnosticCommandInfo(t, _bean: Ref, names: Handle) -> Handle {
        array_from(t, COMMAND_INFO.load(t)?, 0..names.length(), |index| {
            let command = names.object().element(index).and_then(|name| commands::find(&name.to_text(), Origin::Management));
            new_info(t, command.ok_or_else(|| illegal_argument(t, "Unknown diagnostic command"))?)
        })
    }

    fn executeDiagnosticCommand(t, _bean: Ref, line: Handle) -> Handle {
        t.new_string(&commands::execute(t, &line.object().to_text(), Origin::Management)?)
    }
}
