//! Converts between a `StackMapTable` and whole frames.

use cupping_classfile::builder::PoolBuilder;
use cupping_classfile::stack_map::{FrameChange, StackMapFrame, VerificationType};
use cupping_classfile::wire::Reader;
use cupping_classfile::{Constant, FormatError, Opcode};

use crate::classes::Classes;
use crate::constraints::Starts;
use crate::error::{Result, VerifyError, reject};
use crate::frame::{Frame, Type, Value};
use crate::solver::Budget;
use crate::transfer::Domain;
use crate::typed::Typed;

/// Frames and their offsets, in ascending order.
pub(crate) type Frames = Vec<(usize, Frame<Type>)>;

/// Why a table was refused.
pub(crate) enum TableError {
    /// It cannot even be decoded. HotSpot does not fall back to inference after this.
    Unreadable(FormatError),
    /// It does not suit the code.
    Unsuitable(VerifyError),
}

impl From<FormatError> for TableError {
    fn from(error: FormatError) -> Self {
        Self::Unreadable(error.within("StackMapTable"))
    }
}

impl From<VerifyError> for TableError {
    fn from(error: VerifyError) -> Self {
        Self::Unsuitable(error)
    }
}

fn unsuitable<T>(rule: String) -> Result<T, TableError> {
    Err(VerifyError::malformed(format_args!("StackMapTable: {rule}")).into())
}

/// Expands the body of a `StackMapTable`, whose first frame is a change to `entry`.
pub(crate) fn expand(
    typed: &mut Typed<'_, '_>,
    body: &[u8],
    starts: &Starts,
    entry: &Frame<Type>,
) -> Result<Frames, TableError> {
    let mut frames = Frames::new();
    if body.is_empty() || (body.starts_with(&[0, 0]) && typed.classes.rules().skips_empty_stack_maps) {
        return Ok(frames);
    }
    let (mut reader, mut budget) = (Reader::new(body), Budget::default());
    let mut expander = Expander { typed, starts, frame: entry.clone(), is_constructor: entry.under_construction };
    for _ in 0..reader.u16()? {
        let start = Reader::new(reader.rest());
        let StackMapFrame { offset_delta, change, .. } =
            reader.read().or_else(|error| expander.check_readable_part(start).and(Err(error.into())))?;
        expander.apply(&change)?;
        let offset = frames.last().map_or(0, |previous| previous.0 + 1) + usize::from(offset_delta);
        check_offset(starts, offset)?;
        budget.store(expander.frame.locals.len() + expander.frame.stack.len())?;
        frames.push((offset, expander.frame.clone()));
    }
    reader.finish()?;
    Ok(frames)
}

fn check_offset(starts: &Starts, offset: usize) -> Result<()> {
    if !starts.contains(offset) {
        reject!("there is a stack map frame for offset {offset}, where no instruction starts");
    }
    Ok(())
}

fn check_size(size: usize, limit: usize, what: &str) -> Result<(), TableError> {
    if size > limit { unsuitable(format!("a frame of {size} {what} exceeds the method's limit")) } else { Ok(()) }
}

struct Expander<'e, 't, 'a> {
    typed: &'e mut Typed<'t, 'a>,
    starts: &'e Starts,
    frame: Frame<Type>,
    is_constructor: bool,
}

impl Expander<'_, '_, '_> {
    fn apply(&mut self, change: &FrameChange) -> Result<(), TableError> {
        let (added, stack): (&[_], &[_]) = match change {
            FrameChange::Same | FrameChange::Chop(_) => (&[], &[]),
            FrameChange::SameLocals(item) => (&[], std::slice::from_ref(item)),
            FrameChange::Append(locals) => (locals, &[]),
            FrameChange::Full { locals, stack } => (locals, stack),
        };
        match *change {
            FrameChange::Chop(count) => self.chop(count)?,
            FrameChange::Full { .. } => self.frame = Frame::default(),
            _ => {}
        }
        let added = self.slots(added)?;
        self.frame.locals.extend(added);
        check_size(self.frame.locals.len(), self.typed.method.max_locals, "locals")?;
        self.frame.stack = self.slots(stack)?;
        check_size(self.frame.stack.len(), self.typed.method.max_stack, "stack slots")
    }

    /// HotSpot judges a frame while it reads it, so a fault before the unreadable part is the one that counts.
    fn check_readable_part(&mut self, mut frame: Reader<'_>) -> Result<(), TableError> {
        let count = match frame.read::<(u8, u16)>()?.0 {
            append @ 252..=254 => u16::from(append - 251),
            255 => frame.u16()?,
            _ => return Ok(()),
        };
        let mut locals = 0;
        for _ in 0..count {
            locals += self.slots(&[frame.read()?])?.len();
        }
        check_size(locals, self.typed.method.max_locals, "locals")?;
        (0..frame.u16()?).try_for_each(|_| self.slots(&[frame.read()?]).map(drop))
    }

    fn chop(&mut self, count: u8) -> Result<(), TableError> {
        let locals = &mut self.frame.locals;
        for _ in 0..count {
            if locals.pop().is_none() {
                return unsuitable("a frame drops more locals than there are".to_owned());
            }
            locals.pop_if(|first_half| first_half.kind().is_wide());
        }
        self.frame.under_construction = self.is_constructor && locals.contains(&Type::UninitializedThis);
        Ok(())
    }

    fn slots(&mut self, items: &[VerificationType]) -> Result<Vec<Type>, TableError> {
        let mut slots = Vec::with_capacity(items.len());
        for &item in items {
            let value = match item {
                VerificationType::Top => Type::Top,
                VerificationType::Integer => Type::Int,
                VerificationType::Float => Type::Float,
                VerificationType::Double => Type::Double,
                VerificationType::Long => Type::Long,
                VerificationType::Null => Type::Null,
                VerificationType::UninitializedThis => {
                    self.frame.under_construction = self.is_constructor;
                    Type::UninitializedThis
                }
                VerificationType::Object(index) => self.typed.instance(self.typed.method.pool.class_name(index)?),
                VerificationType::Uninitialized(offset) if self.starts.opcode(offset.into()) == Some(Opcode::New) => {
                    Type::Uninitialized(offset)
                }
                VerificationType::Uninitialized(offset) => {
                    return unsuitable(format!(
                        "an uninitialised object comes from offset {offset}, where there is no new"
                    ));
                }
            };
            slots.push(value);
            slots.extend(value.kind().is_wide().then_some(Type::Top));
        }
        Ok(slots)
    }
}

/// The shortest table for `frames`, in a method that starts in `entry`.
pub(crate) fn compress(
    classes: &Classes<'_>,
    pool: &mut PoolBuilder,
    entry: &Frame<Type>,
    frames: &Frames,
) -> Vec<StackMapFrame> {
    let mut table = Vec::with_capacity(frames.len());
    // The entry frame is implicit, so it must not add to the pool. Compare before converting.
    let (mut previous, mut next_offset) = (items(&entry.locals), 0);
    for (offset, frame) in frames {
        let (mut locals, stack) = (items(&frame.locals), items(&frame.stack));
        while locals.pop_if(|last| *last == Type::Top).is_some() {}
        let mut convert = |types: &[Type]| types.iter().map(|&value| item(classes, pool, value)).collect::<Vec<_>>();
        let change = match (&stack[..], locals.strip_prefix(&previous[..]), previous.strip_prefix(&locals[..])) {
            ([], Some([]), _) => FrameChange::Same,
            ([_], Some([]), _) => FrameChange::SameLocals(convert(&stack)[0]),
            ([], Some(added), _) if added.len() <= 3 => FrameChange::Append(convert(added)),
            ([], _, Some(dropped)) if dropped.len() <= 3 => FrameChange::Chop(dropped.len() as u8),
            _ => FrameChange::Full { locals: convert(&locals), stack: convert(&stack) },
        };
        table.push(StackMapFrame { offset_delta: (offset - next_offset) as u16, change, extended: false });
        (previous, next_offset) = (locals, offset + 1);
    }
    table
}

/// The slots without the second halves of longs and doubles.
fn items(slots: &[Type]) -> Vec<Type> {
    let is_second_half = |index: usize| index > 0 && slots[index - 1].kind().is_wide();
    (0..slots.len()).filter(|&index| !is_second_half(index)).map(|index| slots[index]).collect()
}

fn item(classes: &Classes<'_>, pool: &mut PoolBuilder, value: Type) -> VerificationType {
    match value {
        Type::Top | Type::ReturnAddress(_) => VerificationType::Top,
        Type::Int => VerificationType::Integer,
        Type::Float => VerificationType::Float,
        Type::Long => VerificationType::Long,
        Type::Double => VerificationType::Double,
        Type::Null => VerificationType::Null,
        Type::UninitializedThis => VerificationType::UninitializedThis,
        Type::Uninitialized(offset) => VerificationType::Uninitialized(offset),
        Type::Object(name) => {
            let name = pool.add(Constant::Utf8(&classes.text(name)));
            VerificationType::Object(pool.add(Constant::Class(name)))
        }
    }
}
