//! Which handlers the type checker has to compare the locals with, at each instruction.
//!
//! Every handler that covers an instruction must take the locals there, and asking each of them each time costs their
//! number times the code's length. But a handler's verdict on one local depends on nothing else. So the handlers are
//! put in the order of their starts, and each type that a local has held remembers how many of them have taken it. Only
//! the rest are asked.

use std::ops::Range;

use cupping_classfile::ExceptionHandler;
use hashbrown::HashMap;

use crate::error::Result;
use crate::frame::{Frame, Type};
use crate::solver::Budget;

/// Stands for the flag that says whether `this` is still uninitialised.
const FLAG_SLOT: usize = usize::MAX;

pub(crate) struct Handlers<'h> {
    table: &'h [ExceptionHandler],
    /// Positions in the table, by start.
    order: Vec<usize>,
    started: usize,
    /// Where the last of the started handlers ends.
    end: usize,
    /// How many have taken `locals` and `under_construction`.
    asked: usize,
    locals: Vec<Type>,
    under_construction: bool,
    /// The locals that may have changed since.
    touched: Option<Range<usize>>,
    taken: HashMap<(usize, Type), usize>,
}

impl<'h> Handlers<'h> {
    pub fn new(table: &'h [ExceptionHandler]) -> Self {
        let mut order: Vec<_> = (0..table.len()).collect();
        order.sort_by_key(|&position| table[position].start_pc);
        let (started, end, asked, locals, under_construction, taken) = Default::default();
        Self { table, order, started, end, asked, locals, under_construction, touched: Some(0..usize::MAX), taken }
    }

    pub fn touch(&mut self, locals: Range<usize>) {
        self.touched = Some(match &self.touched {
            Some(earlier) => earlier.start.min(locals.start)..earlier.end.max(locals.end),
            None => locals,
        });
    }

    /// The handlers to ask about `frame`, in the table's order. Offsets must not go down from call to call, and the
    /// answers are assumed to be yes.
    pub fn due(&mut self, offset: usize, frame: &Frame<Type>, budget: &mut Budget) -> Result<Vec<usize>> {
        while let Some(&next) = self.order.get(self.started)
            && usize::from(self.table[next].start_pc) <= offset
        {
            self.end = self.end.max(self.table[next].end_pc.into());
            self.started += 1;
        }
        if self.end <= offset {
            self.asked = self.started;
            return Ok(Vec::new());
        }
        let mut first = std::mem::replace(&mut self.asked, self.started);
        let mut note = |slot, value| first = first.min(self.taken.insert((slot, value), self.started).unwrap_or(0));
        if std::mem::replace(&mut self.under_construction, frame.under_construction) != frame.under_construction {
            note(FLAG_SLOT, if frame.under_construction { Type::UninitializedThis } else { Type::Top });
        }
        if let Some(touched) = self.touched.take() {
            self.locals.resize(self.locals.len().max(frame.locals.len()), Type::Top);
            let touched = touched.start..touched.end.min(self.locals.len());
            budget.visit(touched.len())?;
            for slot in touched {
                let value = frame.locals.get(slot).copied().unwrap_or(Type::Top);
                if std::mem::replace(&mut self.locals[slot], value) != value {
                    note(slot, value);
                }
            }
        }
        budget.visit(self.started - first)?;
        let is_open = |position: &usize| usize::from(self.table[*position].end_pc) > offset;
        let mut open: Vec<_> = self.order[first..self.started].iter().copied().filter(is_open).collect();
        open.sort_unstable();
        Ok(open)
    }
}
