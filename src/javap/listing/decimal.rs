//! Floating-point numbers as Java prints them. JDK 17's digits are not always the fewest.
//!
//! It generates digits until they single out the value (Steele and White), with three quirks that
//! show in the output: whole numbers keep nearly all their digits, the margin around a power of two
//! is narrow on both sides, and small cases are computed in machine words that may overflow.

use std::fmt::LowerExp;
use std::str::FromStr;

use num_bigint::BigInt;

pub(super) fn float_text(bits: u32, shortest: bool) -> String {
    let value = f32::from_bits(bits);
    let precision = (32 - (bits << 1 >> 1).leading_zeros()).min(f32::MANTISSA_DIGITS);
    text(value.into(), || if shortest { fewest_digits(value.abs()) } else { old_digits(value.into(), precision) })
}

pub(super) fn double_text(bits: u64, shortest: bool) -> String {
    let value = f64::from_bits(bits);
    let precision = (64 - (bits << 1 >> 1).leading_zeros()).min(f64::MANTISSA_DIGITS);
    text(value, || if shortest { fewest_digits(value.abs()) } else { old_digits(value, precision) })
}

/// Of the shortest decimals that have at least two digits and read back as `value`, the nearest, or else the even one.
fn fewest_digits<T: LowerExp + FromStr + PartialEq>(value: T) -> Digits {
    let shortest = format!("{value:e}");
    let decimals = shortest.bytes().take_while(|&byte| byte != b'e').count().saturating_sub(2).max(1);
    let nearest = Some(format!("{value:.decimals$e}")).filter(|text| text.parse().is_ok_and(|read: T| read == value));
    let text = nearest.unwrap_or(shortest);
    let (digits, exponent) = text.split_once('e').expect("the format is exponential");
    (digits.replace('.', "").trim_end_matches('0').to_owned(), exponent.parse().expect("an exponent is a number"))
}

/// `precision` is how many bits the value had in its own format, which is fewer for a subnormal.
fn old_digits(value: f64, precision: u32) -> Digits {
    let binary = Binary::new(value.abs(), precision as i32);
    binary.whole_digits().unwrap_or_else(|| binary.generated_digits())
}

fn text(value: f64, digits: impl FnOnce() -> Digits) -> String {
    let sign = if value.is_sign_negative() { "-" } else { "" };
    if value.is_nan() {
        return "NaN".to_owned();
    } else if value.is_infinite() || value == 0.0 {
        return format!("{sign}{}", if value == 0.0 { "0.0" } else { "Infinity" });
    }
    let (digits, exponent) = digits();
    let point = |at: usize, digits: &str| format!("{sign}{}.{:0<1}", &digits[..at], &digits[at..]);
    match exponent {
        0..7 => point(exponent as usize + 1, &format!("{digits:0<width$}", width = exponent as usize + 1)),
        -3..0 => point(1, &("0".repeat(-exponent as usize) + &digits)),
        _ => format!("{}E{exponent}", point(1, &digits)),
    }
}

/// A positive number: `odd * 2^scale`, whose leading bit is worth `2^exponent`.
struct Binary {
    odd: u64,
    scale: i32,
    exponent: i32,
    precision: i32,
}

/// Decimal digits, and the power of ten that the first is worth.
type Digits = (String, i32);

impl Binary {
    fn new(value: f64, precision: i32) -> Self {
        let (biased, fraction) = ((value.to_bits() >> 52) as i32, value.to_bits() & ((1 << 52) - 1));
        let (mantissa, scale) = if biased == 0 { (fraction, -1074) } else { (fraction | 1 << 52, biased - 1075) };
        let zeros = mantissa.trailing_zeros();
        Self {
            odd: mantissa >> zeros,
            scale: scale + zeros as i32,
            exponent: scale + mantissa.ilog2() as i32,
            precision,
        }
    }

    /// A whole number that fits a long loses only the digits below a quarter of its last bit.
    fn whole_digits(&self) -> Option<Digits> {
        if self.scale < 0 || self.exponent > 62 {
            return None;
        }
        let dropped = (1u64 << (self.exponent - self.precision - 1).max(0)).ilog10();
        let unit = 10u64.pow(dropped);
        let kept = ((self.odd << self.scale) + unit / 2) / unit;
        Some((kept.to_string().trim_end_matches('0').to_owned(), (kept.ilog10() + dropped) as i32))
    }

    fn generated_digits(&self) -> Digits {
        // A tangent to the logarithm, so the estimate is right or one too high.
        let leading = self.odd as f64 / (1u64 << self.odd.ilog2()) as f64;
        let estimate =
            (leading - 1.5) * 0.289529654 + 0.176091259 + f64::from(self.exponent) * std::f64::consts::LOG10_2;
        let mut power = estimate.floor() as i32;

        // The value over `10^power` is `rest / unit`, and may be off by `margin / unit`.
        let margin_scale = self.exponent - self.precision - i32::from(self.odd == 1);
        let common = margin_scale.min(power);
        let (fives_above, fives_below) = ((-power).max(0) as u32, power.max(0) as u32);
        let five_to = |count| BigInt::from(5).pow(count);
        let mut rest = (five_to(fives_above) * self.odd) << (self.scale - common);
        let mut margin = five_to(fives_above) << (margin_scale - common);
        let unit = five_to(fives_below) << (power - common);
        let ten_units = &unit * 10u8;

        let bits_of_five_to = |count| if count == 0 { 0 } else { five_to(count).bits() as i32 };
        let rest_bits = self.exponent + 1 - common + bits_of_five_to(fives_above);
        let word = [32, 64]
            .into_iter()
            .find(|&word| rest_bits.max(power - common + 1 + bits_of_five_to(fives_below + 1)) < word);
        let wrapped = |number: BigInt| match (word, i128::try_from(&number)) {
            (Some(word), Ok(number)) => BigInt::from(number << (128 - word) >> (128 - word)),
            _ => number,
        };

        let (mut digits, mut is_first) = (Vec::new(), true);
        let rounds_up = loop {
            let digit = u8::try_from(&rest / &unit).unwrap_or(0);
            rest = rest % &unit * 10u8;
            margin = wrapped(margin * 10u8);
            let overflowed = !is_first && margin <= BigInt::ZERO;
            let reach = wrapped(&rest + &margin);
            let may_round_down = overflowed || rest < margin;
            let may_round_up = overflowed || reach > ten_units || (word.is_none() && reach == ten_units);
            if is_first && digit == 0 && !may_round_up {
                power -= 1;
            } else {
                digits.push(digit);
            }
            // Scientific notation gets at least two digits.
            let must_go_on = std::mem::take(&mut is_first) && !(-3..8).contains(&power);
            if !must_go_on && (may_round_down || may_round_up) {
                let excess = wrapped(&rest * 2u8 - &ten_units);
                let is_nearer = excess > BigInt::ZERO || (excess == BigInt::ZERO && digit % 2 == 1);
                break may_round_up && (is_nearer || !may_round_down);
            }
        };
        if rounds_up {
            let kept = digits.iter().rposition(|&digit| digit != 9);
            digits[kept.map_or(0, |kept| kept + 1)..].fill(0);
            digits[kept.unwrap_or(0)] += 1;
            power += i32::from(kept.is_none());
        }
        (digits.into_iter().map(|digit| char::from(b'0' + digit)).collect(), power)
    }
}
