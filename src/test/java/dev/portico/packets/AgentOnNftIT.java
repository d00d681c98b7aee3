package dev.portico.packets;

class AgentOnNftIT extends ChangingCases {
  AgentOnNftIT() {
    super(Proxy.AGENT_ON_NFT);
  }
}
