//! A name server over TCP, where each message follows its length (RFC 1035, 4.2.2).

use std::io;
use std::net::Ipv4Addr;

use simple_dns::rdata::RData;
use simple_dns::{CLASS, Packet, PacketFlag, QTYPE, RCODE, ResourceRecord, TYPE};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

const LONGEST_QUERY: u16 = 1024;

pub async fn serve<F: Future<Output = Option<Ipv4Addr>>>(
    mut stream: TcpStream,
    look_up: impl Fn(String) -> F,
) -> io::Result<()> {
    stream.set_nodelay(true)?;
    loop {
        let length = Some(stream.read_u16().await?).filter(|length| *length <= LONGEST_QUERY);
        let mut query = vec![0; length.ok_or(io::ErrorKind::InvalidData)?.into()];
        stream.read_exact(&mut query).await?;
        let reply = answer(&query, &look_up).await.ok_or(io::ErrorKind::InvalidData)?;
        stream.write_all(&[&(reply.len() as u16).to_be_bytes()[..], &reply].concat()).await?;
    }
}

/// Only IPv4 addresses are looked up. Any other question gets an empty answer, and goes nowhere.
async fn answer<F: Future<Output = Option<Ipv4Addr>>>(
    query: &[u8],
    look_up: impl Fn(String) -> F,
) -> Option<Vec<u8>> {
    let query = Packet::parse(query).ok()?;
    let question = query.questions.first()?.clone();
    let mut reply = Packet::new_reply(query.id());
    reply.set_flags(
        PacketFlag::AUTHORITATIVE_ANSWER | PacketFlag::RECURSION_DESIRED | PacketFlag::RECURSION_AVAILABLE,
    );
    if question.qtype == QTYPE::TYPE(TYPE::A) {
        let name = question.qname.to_string().to_ascii_lowercase();
        // A person reads the name in a question, and a proxy in a request.
        let is_plain = !name.is_empty()
            && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-._".contains(&byte));
        match if is_plain { look_up(name).await } else { None } {
            Some(address) => reply.answers.push(ResourceRecord::new(
                question.qname.clone(),
                CLASS::IN,
                60,
                RData::A(address.into()),
            )),
            None => *reply.rcode_mut() = RCODE::NameError,
        }
    }
    reply.questions.push(question);
    reply.build_bytes_vec().ok()
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, cases: 2000, ..Default::default() })]

        #[test]
        fn only_plain_names_are_looked_up_whatever_the_query(changes in prop::collection::vec((0..29usize, any::<u8>()), 0..3)) {
            let mut query = *b"\0\x07\x01\0\0\x01\0\0\0\0\0\0\x07Example\x03org\0\0\x01\0\x01";
            changes.iter().for_each(|(place, byte)| query[*place] = *byte);
            let look_up = async |name: String| {
                assert!(!name.contains(|c: char| !c.is_ascii_graphic() || c.is_ascii_uppercase() || ":/@".contains(c)));
                Some([198, 19, 0, 1].into())
            };
            let reply = super::answer(&query, look_up).now_or_never().flatten();
            prop_assert!(!changes.is_empty() || reply.is_some_and(|reply| reply.ends_with(&[198, 19, 0, 1])));
        }
    }
}
