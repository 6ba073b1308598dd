//! The periodic table, with the valences that RDKit allows.

use std::sync::LazyLock;

/// Ends the valences of an element that may have any higher one.
pub(crate) const ANY: i32 = -1;

/// The symbol, the outer electrons, the commonest mass number and the valences.
#[rustfmt::skip]
const TABLE: [(&str, u8, u16, &[i32]); 119] = [
    ("*", 0, 0, &[ANY]), ("H", 1, 1, &[1]), ("He", 2, 4, &[0]), ("Li", 1, 7, &[1, ANY]), ("Be", 2, 9, &[2]),
    ("B", 3, 11, &[3]), ("C", 4, 12, &[4]), ("N", 5, 14, &[3]), ("O", 6, 16, &[2]), ("F", 7, 19, &[1]),
    ("Ne", 8, 20, &[0]), ("Na", 1, 23, &[1, ANY]), ("Mg", 2, 24, &[2, ANY]), ("Al", 3, 27, &[3]),
    ("Si", 4, 28, &[4]), ("P", 5, 31, &[3, 5]), ("S", 6, 32, &[2, 4, 6]), ("Cl", 7, 35, &[1]),
    ("Ar", 8, 40, &[0]), ("K", 1, 39, &[1, ANY]), ("Ca", 2, 40, &[2, ANY]), ("Sc", 3, 45, &[ANY]),
    ("Ti", 4, 48, &[ANY]), ("V", 5, 51, &[ANY]), ("Cr", 6, 52, &[ANY]), ("Mn", 7, 55, &[ANY]),
    ("Fe", 8, 56, &[ANY]), ("Co", 9, 59, &[ANY]), ("Ni", 10, 58, &[ANY]), ("Cu", 11, 63, &[ANY]),
    ("Zn", 2, 64, &[ANY]), ("Ga", 3, 69, &[3]), ("Ge", 4, 74, &[4]), ("As", 5, 75, &[3, 5]),
    ("Se", 6, 80, &[2, 4, 6]), ("Br", 7, 79, &[1]), ("Kr", 8, 84, &[0]), ("Rb", 1, 85, &[1, ANY]),
    ("Sr", 2, 88, &[2, ANY]), ("Y", 3, 89, &[ANY]), ("Zr", 4, 90, &[ANY]), ("Nb", 5, 93, &[ANY]),
    ("Mo", 6, 98, &[ANY]), ("Tc", 7, 97, &[ANY]), ("Ru", 8, 102, &[ANY]), ("Rh", 9, 103, &[ANY]),
    ("Pd", 10, 106, &[ANY]), ("Ag", 11, 107, &[ANY]), ("Cd", 2, 114, &[ANY]), ("In", 3, 115, &[3]),
    ("Sn", 4, 120, &[2, 4]), ("Sb", 5, 121, &[3, 5]), ("Te", 6, 130, &[2, 4, 6]), ("I", 7, 127, &[1, 3, 5]),
    ("Xe", 8, 132, &[0, 2, 4, 6]), ("Cs", 1, 133, &[1]), ("Ba", 2, 138, &[2, ANY]), ("La", 3, 139, &[ANY]),
    ("Ce", 4, 140, &[ANY]), ("Pr", 3, 141, &[ANY]), ("Nd", 4, 142, &[ANY]), ("Pm", 5, 145, &[ANY]),
    ("Sm", 6, 152, &[ANY]), ("Eu", 7, 153, &[ANY]), ("Gd", 8, 158, &[ANY]), ("Tb", 9, 159, &[ANY]),
    ("Dy", 10, 164, &[ANY]), ("Ho", 11, 165, &[ANY]), ("Er", 12, 166, &[ANY]), ("Tm", 13, 169, &[ANY]),
    ("Yb", 14, 174, &[ANY]), ("Lu", 15, 175, &[ANY]), ("Hf", 4, 180, &[ANY]), ("Ta", 5, 181, &[ANY]),
    ("W", 6, 184, &[ANY]), ("Re", 7, 187, &[ANY]), ("Os", 8, 192, &[ANY]), ("Ir", 9, 193, &[ANY]),
    ("Pt", 10, 195, &[ANY]), ("Au", 11, 197, &[ANY]), ("Hg", 2, 202, &[ANY]), ("Tl", 3, 205, &[ANY]),
    ("Pb", 4, 208, &[2, 4]), ("Bi", 5, 209, &[3, 5]), ("Po", 6, 209, &[2, 4, 6]),
    ("At", 7, 210, &[1, 3, 5]), ("Rn", 8, 222, &[0]), ("Fr", 1, 223, &[1]), ("Ra", 2, 226, &[2, ANY]),
    ("Ac", 3, 227, &[ANY]), ("Th", 4, 232, &[ANY]), ("Pa", 3, 231, &[ANY]), ("U", 4, 238, &[ANY]),
    ("Np", 5, 236, &[ANY]), ("Pu", 6, 238, &[ANY]), ("Am", 7, 241, &[ANY]), ("Cm", 8, 243, &[ANY]),
    ("Bk", 9, 247, &[ANY]), ("Cf", 10, 249, &[ANY]), ("Es", 11, 252, &[ANY]), ("Fm", 12, 257, &[ANY]),
    ("Md", 13, 258, &[ANY]), ("No", 14, 259, &[ANY]), ("Lr", 15, 262, &[ANY]), ("Rf", 2, 267, &[ANY]),
    ("Db", 2, 268, &[ANY]), ("Sg", 2, 271, &[ANY]), ("Bh", 2, 270, &[ANY]), ("Hs", 2, 269, &[ANY]),
    ("Mt", 2, 278, &[ANY]), ("Ds", 2, 281, &[ANY]), ("Rg", 2, 281, &[ANY]), ("Cn", 2, 285, &[ANY]),
    ("Nh", 2, 284, &[ANY]), ("Fl", 2, 289, &[ANY]), ("Mc", 2, 288, &[ANY]), ("Lv", 2, 293, &[ANY]),
    ("Ts", 2, 292, &[ANY]), ("Og", 2, 294, &[ANY]),
];

/// An atomic number. 0 is the placeholder `*`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Element(u8);

#[allow(missing_docs, reason = "the names are the symbols")]
impl Element {
    pub const PLACEHOLDER: Self = Self(0);
    pub const H: Self = Self(1);
    pub const C: Self = Self(6);
    pub const N: Self = Self(7);
    pub const O: Self = Self(8);
    pub const P: Self = Self(15);
    pub const S: Self = Self(16);
}

impl Element {
    pub(crate) fn all() -> impl Iterator<Item = Self> {
        (0..TABLE.len() as u8).map(Self)
    }

    pub(crate) fn numbered(number: i32) -> Option<Self> {
        u8::try_from(number).ok().filter(|&number| usize::from(number) < TABLE.len()).map(Self)
    }

    /// The element with exactly this symbol.
    #[inline]
    pub fn of(symbol: &[u8]) -> Option<Self> {
        fn slot(symbol: &[u8]) -> Option<usize> {
            match *symbol {
                [b'*'] => Some(0),
                [first @ b'A'..=b'Z'] => Some(usize::from(first % 32) << 5),
                [first @ b'A'..=b'Z', second @ b'a'..=b'z'] => {
                    Some(usize::from(first % 32) << 5 | usize::from(second % 32))
                }
                _ => None,
            }
        }
        static BY_SLOT: LazyLock<[Option<Element>; 1 << 10]> = LazyLock::new(|| {
            let mut table = [None; 1 << 10];
            Element::all().for_each(|it| table[slot(it.symbol().as_bytes()).unwrap_or(0)] = Some(it));
            table
        });
        BY_SLOT[slot(symbol)?]
    }

    /// The atomic number.
    pub fn number(self) -> u8 {
        self.0
    }

    /// The symbol, which labels its atoms.
    pub fn symbol(self) -> &'static str {
        TABLE[usize::from(self.0)].0
    }

    pub(crate) fn outer_electrons(self) -> i32 {
        TABLE[usize::from(self.0)].1.into()
    }

    pub(crate) fn usual_mass(self) -> i32 {
        TABLE[usize::from(self.0)].2.into()
    }

    /// In ascending order, but for [`ANY`].
    pub(crate) fn valences(self) -> &'static [i32] {
        TABLE[usize::from(self.0)].3
    }

    /// The element that has as many electrons as this one with a charge, and so has its valences.
    pub(crate) fn isoelectronic(self, charge: i8) -> Self {
        match self.valences() {
            _ if charge == 0 => self,
            [ANY] => self,
            _ => Self((i32::from(self.0) - i32::from(charge)).clamp(0, TABLE.len() as i32 - 1) as u8),
        }
    }

    pub(crate) fn is_metal(self) -> bool {
        !matches!(self.0, 0..=2 | 5..=10 | 14..=18 | 33..=36 | 52..=54 | 85 | 86)
    }

    /// Whether SMILES may write it without brackets.
    pub(crate) fn is_organic(self) -> bool {
        matches!(self.0, 0 | 5..=9 | 15..=17 | 35 | 53)
    }

    /// Whether SMILES has a small-letter form for it.
    pub(crate) fn has_aromatic_form(self) -> bool {
        matches!(self.0, 5..=8 | 14..=16 | 33 | 34 | 52)
    }
}

/// Atomic numbers, for the rules that list elements.
pub(crate) mod numbers {
    pub const H: u8 = 1;
    pub const B: u8 = 5;
    pub const C: u8 = 6;
    pub const N: u8 = 7;
    pub const O: u8 = 8;
    pub const F: u8 = 9;
    pub const P: u8 = 15;
    pub const S: u8 = 16;
    pub const CL: u8 = 17;
    pub const BR: u8 = 35;
    pub const I: u8 = 53;
}
