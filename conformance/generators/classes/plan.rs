//! What a case's classes and probes are, how they are drawn, and how they get simpler.

use crate::generators::dice::Dice;
use crate::generators::reduce::{Editor, Reduce};

/// Types keep their numbers while others are shrunk away.
#[derive(Clone, Debug)]
pub struct Plan {
    pub types: Vec<Type>,
    pub probes: Vec<Probe>,
    /// Whether each loader has its own class `Token`, which method `n` takes. That breaks loader constraints.
    pub two_tokens: bool,
    /// Whether some other class is unloaded after the probes.
    pub unloads: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Name {
    pub package: char,
    pub number: usize,
}

#[derive(Clone, Debug)]
pub struct Type {
    pub name: Name,
    pub in_second_loader: bool,
    pub is_public: bool,
    /// `interface`, `abstract`, `final` or nothing.
    pub sort: &'static str,
    pub parent: Option<Name>,
    pub interfaces: Vec<Name>,
    pub members: Vec<Member>,
    pub initialiser: Initialiser,
    pub nest_host: Option<Name>,
    /// Whether its host lists it in turn.
    pub is_acknowledged: bool,
    /// Not sealed if empty.
    pub permitted: Vec<Name>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Initialiser {
    Absent,
    Prints,
    Fails,
    /// Instantiates a class, which may be waiting for this one.
    Needs(Name),
}

/// The methods are `m` and `n`, the field is `f`, and the constructor without arguments is `<init>`.
#[derive(Clone, Copy, Debug)]
pub struct Member {
    pub name: &'static str,
    pub access: &'static str,
    /// `static`, `abstract`, `final`, `static final` or nothing.
    pub sort: &'static str,
}

#[derive(Clone, Copy, Debug)]
pub struct Probe {
    pub caller: Name,
    pub opcode: &'static str,
    pub owner: Name,
    pub member: &'static str,
    /// Whether the constant is of the kind that does not fit the owner: `Methodref` or `InterfaceMethodref`.
    pub wrong_tag: bool,
    pub receiver: Name,
    pub route: Route,
}

/// The names say how `Scene`'s bootstrap methods behave.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Route {
    Direct,
    Handle,
    CallSite(&'static str),
    Constant(&'static str),
}

const ACCESS: &[&str] = &["public", "public", "public", "public", "protected", "", "", "private"];
const BOOTSTRAPS: &[&str] = &["sound", "sound", "sound", "sound", "throwing", "erring", "nothing", "mistyped"];

/// One choice in so many is made among all the types, whether they fit or not.
const WILD: usize = 50;

impl Type {
    pub fn is_interface(&self) -> bool {
        self.sort == "interface"
    }

    /// Leaves little to go wrong but selection. Classes seldom implement a method, so that interfaces decide,
    /// and more often put a private or a static one in the way.
    fn tangled(mut self, dice: &mut Dice) -> Type {
        let is_interface = self.is_interface();
        self.members.retain(|member| matches!(member.name, "m" | "n"));
        for member in self.members.iter_mut().filter(|_| !is_interface) {
            let others = [("private", ""), ("private", ""), ("public", "static"), (member.access, member.sort)];
            (member.access, member.sort) = dice.pick(&others);
        }
        Type { is_public: true, initialiser: Initialiser::Absent, ..self }
    }
}

impl Plan {
    pub fn draw(seed: u64) -> Plan {
        let dice = &mut Dice::new(seed);
        let is_tangle = dice.one_in(3);
        let two_tokens = dice.one_in(if is_tangle { 2 } else { 8 });
        let mut plan =
            Plan { types: Vec::new(), probes: Vec::new(), two_tokens, unloads: two_tokens && dice.one_in(6) };
        let (count, two_loaders) = (3 + dice.below(7), dice.one_in(3) || is_tangle && two_tokens);
        let names: Vec<_> = (0..count).map(|number| Name { package: dice.pick(&['a', 'a', 'b']), number }).collect();
        for &name in &names {
            let drawn = plan.draw_type(name, &names, dice);
            let drawn = if is_tangle { drawn.tangled(dice) } else { drawn };
            plan.types.push(Type { in_second_loader: two_loaders && dice.one_in(2), ..drawn });
            plan.avoid_ambiguity(name);
        }
        for index in (0..count).filter(|_| dice.one_in(12)).collect::<Vec<_>>() {
            let extends = |of: &&Type| of.parent.iter().chain(&of.interfaces).any(|&name| name == names[index]);
            let permitted = plan.types.iter().filter(extends).filter(|_| !dice.one_in(6)).map(|of| of.name).collect();
            plan.types[index].permitted = permitted;
        }
        plan.probes = (0..6 + dice.below(12)).map(|_| plan.draw_probe(dice)).collect();
        plan
    }

    /// Where interfaces leave a class without one default, HotSpot adds a method that throws. If the class has a
    /// static or private one too, which of the two it finds depends on the addresses of their names.
    fn may_be_ambiguous(&self, of: &Type, member: &Member) -> bool {
        let is_virtual = |it: &&Member| it.name == member.name && it.access != "private" && it.sort != "static";
        let above = self.types.iter().filter(|it| it.is_interface() && self.is_subtype(of.name, it.name));
        let all: Vec<_> = above.filter_map(|it| Some((it.name, it.members.iter().find(is_virtual)?))).collect();
        let is_hidden = |name| all.iter().any(|&(other, _)| other != name && self.is_subtype(other, name));
        let defaults = all.iter().filter(|&&(name, it)| it.sort != "abstract" && !is_hidden(name));
        member.name != "f" && !is_virtual(&member) && !all.is_empty() && defaults.count() != 1
    }

    /// Makes such a method private. Only `invokespecial` could then find it, which no probe tries.
    fn avoid_ambiguity(&mut self, name: Name) {
        let of = self.types[name.number].clone();
        for (index, member) in of.members.iter().enumerate() {
            if self.may_be_ambiguous(&of, member) {
                self.types[name.number].members[index] = Member { access: "private", sort: "", ..*member };
            }
        }
    }

    fn draw_type(&self, name: Name, all: &[Name], dice: &mut Dice) -> Type {
        let sort = dice.weighted([(32, "interface"), (8, "abstract"), (4, "final"), (56, "")].into_iter());
        let is_interface = sort == "interface";
        let supertype = |dice: &mut Dice, fits: fn(&Type) -> bool| {
            if dice.one_in(WILD * 2) {
                return Some(dice.pick(all));
            }
            let visible = self.types.iter().filter(|of| fits(of) && (of.is_public || of.name.package == name.package));
            // Recent types make deep chains.
            dice.among(visible.rev().take(3)).map(|of| of.name)
        };
        let parent = supertype(dice, |of| matches!(of.sort, "" | "abstract")).filter(|_| !is_interface);
        let mut interfaces: Vec<_> = (0..dice.below(4)).filter_map(|_| supertype(dice, Type::is_interface)).collect();
        interfaces.sort_by_key(|name| name.number);
        interfaces.dedup();
        let members = ["m", "n", "f", "<init>"].into_iter().filter_map(|name| draw_member(name, is_interface, dice));
        let members = members.collect();
        let initialisers = [
            (20, Initialiser::Absent),
            (25, Initialiser::Prints),
            (1, Initialiser::Fails),
            (3, Initialiser::Needs(dice.pick(all))),
        ];
        Type {
            name,
            in_second_loader: false,
            is_public: !dice.one_in(8),
            sort,
            parent,
            interfaces,
            members,
            initialiser: dice.weighted(initialisers.into_iter()),
            nest_host: Some(if dice.one_in(6) { dice.pick(all) } else { all[0] })
                .filter(|&host| host != name && dice.one_in(2)),
            is_acknowledged: !dice.one_in(8),
            permitted: Vec::new(),
        }
    }

    fn draw_probe(&self, dice: &mut Dice) -> Probe {
        let choose = |dice: &mut Dice, fits: &dyn Fn(&Type) -> bool| {
            let fitting = dice.among(self.types.iter().filter(|of| fits(of))).filter(|_| !dice.one_in(WILD));
            fitting.unwrap_or_else(|| &self.types[dice.below(self.types.len())])
        };
        let receiver = choose(dice, &|of| matches!(of.sort, "" | "final"));
        let owner = choose(dice, &|of| self.is_subtype(receiver.name, of.name));
        let inherited = self.types.iter().filter(|of| self.is_subtype(owner.name, of.name)).flat_map(|of| &of.members);
        let unknown = Member { name: dice.pick(&["m", "f"]), access: "", sort: "" };
        let member = dice.among(inherited.copied()).filter(|_| !dice.one_in(WILD)).unwrap_or(unknown);
        let is_static = member.sort.starts_with("static") != dice.one_in(WILD / 2);
        let mut lineage = self.types.iter().filter(|of| self.is_subtype(receiver.name, of.name));
        let has_ambiguity =
            lineage.any(|of| of.members.iter().any(|it| it.name == member.name && self.may_be_ambiguous(of, it)));
        let opcode = match member.name {
            "<init>" => dice.pick(&["new", "new", "instanceof", "checkcast"]),
            "f" if is_static => dice.pick(&["getstatic", "putstatic"]),
            "f" => dice.pick(&["getfield", "putfield"]),
            _ if is_static => "invokestatic",
            _ if dice.one_in(4) && !has_ambiguity => "invokespecial",
            _ if owner.is_interface() != dice.one_in(WILD) => "invokeinterface",
            _ => "invokevirtual",
        };
        let caller = match opcode {
            // The verifier wants the caller to be the owner or under it, and directly under an interface.
            "invokespecial" => choose(dice, &|of| {
                let is_direct = of.name == owner.name || of.interfaces.contains(&owner.name) || !owner.is_interface();
                is_direct && self.is_subtype(receiver.name, of.name) && self.is_subtype(of.name, owner.name)
            }),
            _ => choose(dice, &|_| true),
        };
        let bootstrap = dice.pick(BOOTSTRAPS);
        let routes =
            [(16, Route::Direct), (2, Route::Handle), (1, Route::CallSite(bootstrap)), (1, Route::Constant(bootstrap))];
        Probe {
            caller: caller.name,
            opcode,
            owner: owner.name,
            member: member.name,
            wrong_tag: dice.one_in(WILD),
            receiver: receiver.name,
            route: dice.weighted(routes.into_iter()),
        }
    }

    pub fn find(&self, name: Name) -> Option<&Type> {
        self.types.iter().find(|of| of.name == name)
    }

    /// Follows only links to earlier types, since the others may go round in a circle.
    fn is_subtype(&self, name: Name, ancestor: Name) -> bool {
        let supertypes = self.find(name).into_iter().flat_map(|of| of.parent.iter().chain(&of.interfaces));
        name == ancestor
            || supertypes.filter(|above| above.number < name.number).any(|&above| self.is_subtype(above, ancestor))
    }
}

/// Its flags are always valid: the `loader` generator sees to the others.
fn draw_member(name: &'static str, in_interface: bool, dice: &mut Dice) -> Option<Member> {
    let sorts = [(75, ""), (10, "static"), (12, "abstract"), (2, "final")];
    let (access, sort) = match (name, in_interface) {
        ("<init>", true) => return None,
        ("<init>", false) => return Some(Member { name, access: dice.pick(ACCESS), sort: "" }),
        ("f", true) => ("public", "static final"),
        ("f", false) => (dice.pick(ACCESS), dice.pick(&["", "", "", "static", "static", "final", "static final"])),
        (_, true) => (
            dice.pick(&["public", "public", "public", "public", "private"]),
            dice.pick(&["", "", "", "abstract", "abstract", "static"]),
        ),
        (_, false) => (dice.pick(ACCESS), dice.weighted(sorts.into_iter())),
    };
    let sort = if access == "private" && sort == "abstract" { "" } else { sort };
    (dice.below(100) < if in_interface { 65 } else { 45 }).then_some(Member { name, access, sort })
}

impl Plan {
    /// Whether a probe or another type would miss this one.
    fn needs(&self, name: Name) -> bool {
        let is_probed = self.probes.iter().any(|probe| [probe.caller, probe.owner, probe.receiver].contains(&name));
        let mut others = self.types.iter().filter(|of| of.name != name);
        is_probed
            || others.any(|of| {
                [of.parent, of.nest_host].contains(&Some(name))
                    || of.interfaces.contains(&name)
                    || of.initialiser == Initialiser::Needs(name)
            })
    }
}

impl Reduce for Plan {
    fn offer_edits(&mut self, editor: &mut Editor) {
        editor.thin(&mut self.probes);
        for index in 0..self.types.len() {
            if self.types.len() > 1 && !self.needs(self.types[index].name) && editor.accepts() {
                let dropped = self.types.remove(index).name;
                self.types.iter_mut().for_each(|of| of.permitted.retain(|&name| name != dropped));
                return;
            }
        }
        editor.reset(&mut self.unloads, false);
        editor.reset(&mut self.two_tokens, false);
        for of in &mut self.types {
            editor.thin(&mut of.members);
            editor.thin(&mut of.interfaces);
            editor.thin(&mut of.permitted);
            editor.reset(&mut of.parent, None);
            editor.reset(&mut of.initialiser, Initialiser::Absent);
            editor.reset(&mut of.nest_host, None);
            editor.reset(&mut of.in_second_loader, false);
            editor.reset(&mut of.is_public, true);
            of.members.iter_mut().for_each(|member| editor.reset(&mut member.access, "public"));
        }
        for probe in &mut self.probes {
            editor.reset(&mut probe.route, Route::Direct);
            editor.reset(&mut probe.wrong_tag, false);
            editor.reset(&mut probe.caller, probe.owner);
            editor.reset(&mut probe.receiver, probe.owner);
        }
    }
}
