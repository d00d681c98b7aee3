package dev.portico.kube.client;

import dev.portico.net.IpAddress;
import io.fabric8.kubernetes.client.http.HttpClient;
import io.fabric8.kubernetes.client.vertx.VertxHttpClientBuilder;
import java.security.SecureRandom;
import java.util.List;
import javax.net.ssl.KeyManager;
import javax.net.ssl.SNIHostName;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLContextSpi;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.SSLServerSocketFactory;
import javax.net.ssl.SSLSessionContext;
import javax.net.ssl.SSLSocketFactory;
import javax.net.ssl.TrustManager;

/**
 * Makes clients that send this name by SNI, and check the server's certificate against it, whatever
 * host they connect to. fabric8 has no setting for a kubeconfig's tls-server-name.
 */
final class TlsServerName implements HttpClient.Factory {
  private final String name;

  TlsServerName(String name) {
    this.name = name;
  }

  @Override
  public HttpClient.Builder newBuilder() {
    return new VertxHttpClientBuilder<TlsServerName>(this, null) {
      @Override
      public VertxHttpClientBuilder<TlsServerName> sslContext(
          KeyManager[] keys, TrustManager[] trust) {
        super.sslContext(keys, trust);
        sslContext =
            new SSLContext(
                new Engines(sslContext), sslContext.getProvider(), sslContext.getProtocol()) {};
        return this;
      }
    };
  }

  private final class Engines extends SSLContextSpi {
    private final SSLContext plain;

    Engines(SSLContext plain) {
      this.plain = plain;
    }

    @Override
    protected SSLEngine engineCreateSSLEngine(String host, int port) {
      SSLEngine engine = plain.createSSLEngine(name, port);
      // By itself the JDK sends no name that lacks a dot, such as "kubernetes".
      if (IpAddress.parse(name).isEmpty()) {
        SSLParameters parameters = engine.getSSLParameters();
        parameters.setServerNames(List.of(new SNIHostName(name)));
        engine.setSSLParameters(parameters);
      }
      return engine;
    }

    @Override
    protected SSLEngine engineCreateSSLEngine() {
      return engineCreateSSLEngine(name, -1);
    }

    @Override
    protected void engineInit(KeyManager[] keys, TrustManager[] trust, SecureRandom random) {
      throw new UnsupportedOperationException("The context is initialised already");
    }

    @Override
    protected SSLSocketFactory engineGetSocketFactory() {
      return plain.getSocketFactory();
    }

    @Override
    protected SSLServerSocketFactory engineGetServerSocketFactory() {
      return plain.getServerSocketFactory();
    }

    @Override
    protected SSLSessionContext engineGetServerSessionContext() {
      return plain.getServerSessionContext();
    }

    @Override
    protected SSLSessionContext engineGetClientSessionContext() {
      return plain.getClientSessionContext();
    }
  }
}
